export * from "./call-slots.ts";
export * from "./cool-downs.ts";
