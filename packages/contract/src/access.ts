import { z } from "zod";
import { closedObject, filledText, numeric } from "./fields.ts";
import { LIMITS } from "./limits.ts";

/**
 * `setup` allows a run's `setup`, which has a worker's network. `routing` allows `?view=full`. `admin` is the
 * operator's: it holds the others, manages keys and sees the fleet.
 */
export const Scope = z.enum(["read", "write", "setup", "routing", "admin"]);
export type Scope = z.infer<typeof Scope>;

export const may = ({ scopes }: { scopes: readonly Scope[] }, scope: Scope): boolean =>
  scopes.includes(scope) || scopes.includes("admin");

/** Lower case only, since it names folders on disks that ignore case. */
export const TenantName = z
  .string()
  .regex(/^[a-z0-9][a-z0-9_-]{0,62}$/, "must be up to 63 lower-case letters, digits, dashes and underscores");

export const KeyId = z.string().regex(/^key_[0-9a-f]{16}$/, "is not a key's id, such as key_0123456789abcdef");

export const KeyRequest = closedObject({
  tenant: TenantName,
  name: filledText(LIMITS.nameChars).optional().describe("What the key is for."),
  scopes: z.array(Scope).min(1).max(LIMITS.listItems).default(["read", "write"]),
  days: numeric("a number of days").positive().max(3650).optional().describe("Without it the key lasts until revoked."),
});
export type KeyRequest = z.input<typeof KeyRequest>;

export const ApiKey = z.object({
  id: KeyId,
  tenant: TenantName,
  name: z.string().optional(),
  scopes: z.array(Scope),
  createdAt: z.iso.datetime(),
  expiresAt: z.iso.datetime().optional(),
});
export type ApiKey = z.infer<typeof ApiKey>;

export const NewApiKey = ApiKey.extend({ token: z.string().describe("Shown this once.") });
export type NewApiKey = z.infer<typeof NewApiKey>;

export const KeyList = z.object({ keys: z.array(ApiKey) });
export type KeyList = z.infer<typeof KeyList>;

export const Identity = z.object({
  tenant: TenantName,
  scopes: z.array(Scope),
  key: KeyId.optional().describe("Absent for the admin token."),
});
export type Identity = z.infer<typeof Identity>;

export const SignInCode = z.object({ code: z.string(), expiresAt: z.iso.datetime() });
export type SignInCode = z.infer<typeof SignInCode>;
