export { type TenantLimits, tenantLimitsOf } from "../settings/groups/access.ts";
export * from "./access-counters.ts";
export * from "./credential-store.ts";
export * from "./secrets.ts";
export * from "./tokens.ts";

/** The tenant of the admin token. */
export const DEFAULT_TENANT = "default";
