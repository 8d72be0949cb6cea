export * from "./secrets.ts";

/** The tenant of the admin token. */
export const DEFAULT_TENANT = "default";
