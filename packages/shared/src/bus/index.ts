export * from "./bus.ts";
export * from "./heartbeat.ts";
