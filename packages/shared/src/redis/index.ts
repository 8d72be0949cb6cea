export { mastersOf } from "./clients.ts";
export { inspectRedis, type RedisFacts } from "./inspect.ts";
export type { Keys } from "./keys.ts";
