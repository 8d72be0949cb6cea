export type { Keys } from "./keys.ts";
