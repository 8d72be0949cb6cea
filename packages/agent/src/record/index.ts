export { parseSource } from "../challenge/sources.ts";
export { stepsOf } from "./steps.ts";
export { type Trace, Trail } from "./trace.ts";
