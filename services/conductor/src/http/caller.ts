import { type Identity, may, type Scope } from "@tutti/contract";
import { HttpError } from "./problems.ts";

/** Who sent a request. */
export type Caller = Identity;

declare module "fastify" {
  interface FastifyRequest {
    caller: Caller;
  }
  interface FastifyContextConfig {
    /** Without it, a GET needs `read` and any other method `write`. `any` takes every valid key. */
    scope?: Scope | "any";
  }
}

export function requireScope(caller: Caller, scope: Scope, what = "This call"): void {
  if (may(caller, scope)) return;
  throw new HttpError(
    403,
    "missing_scope",
    `${what} needs the scope "${scope}". The key has ${caller.scopes.join(", ")}.`,
  );
}
