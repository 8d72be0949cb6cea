export * from "./bus.ts";
export * from "./heartbeat.ts";
export type { Mailbox } from "./mailbox.ts";
