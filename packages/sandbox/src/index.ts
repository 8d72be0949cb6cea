export { contains, removeFolder } from "./host/paths.ts";
export { openSandbox } from "./open.ts";
export * from "./sandbox.ts";
