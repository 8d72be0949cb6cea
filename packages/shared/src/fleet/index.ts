export * from "./call-slots.ts";
export * from "./cool-downs.ts";
export { type DailyCap, dailyCapOf, tooLittleLeft, whyUnenforceable } from "./daily-caps.ts";
export * from "./daily-spend.ts";
export * from "./failed-attempts.ts";
export * from "./rate-limits.ts";
