import { closedObject, filledText, LIMITS } from "@tutti/contract";
import { z } from "zod";
import { WORKER_ROLES } from "../protocol/roles.ts";

/** The names that a package can have without anyone defining them. */
const BUILT_IN: readonly string[] = [...WORKER_ROLES, "lead", "verifier", "cleanup"];

const anyCase = z.string().trim().toLowerCase();

export const RoleName = anyCase
  .regex(/^[\p{L}\p{N}][\p{L}\p{N} _.:-]{0,99}$/u, "may hold only letters, digits, spaces and _ . : -, up to 100")
  .refine((name) => !BUILT_IN.includes(name), "is a built-in role, which cannot be redefined");

export const BaseRole = anyCase.pipe(z.enum(WORKER_ROLES, `must be one of ${WORKER_ROLES.join(", ")}`));

export const RoleSettings = z.record(
  RoleName,
  closedObject({
    extends: BaseRole,
    description: filledText(LIMITS.shortTextChars),
    prompt: filledText(LIMITS.longTextChars).optional(),
    tools: z.union([z.string(), z.array(z.string())], "must be a list of tools").optional(),
    tier: anyCase.pipe(z.enum(["fast", "strong"])).optional(),
  }),
  { error: (issue) => (issue.code === "invalid_key" ? issue.issues[0]?.message : undefined) },
);
export type RoleSettings = z.infer<typeof RoleSettings>;
