import type { WorkPackage } from "@tutti/contract";
import { someOf, WORKER_ROLES, type WorkerRole } from "@tutti/shared/protocol";
import { gist } from "../fingerprint.ts";
import type { RunState } from "../state.ts";
import type { PackageState } from "../work/package.ts";

export const roleName = (role: string): string => role.trim().toLowerCase();

export type PackageRole = { baseRole: WorkerRole; named?: RunState["roles"][number] };

/** The role that a package asks for, or why it cannot have it. `parent`: the child orchestrator that planned it. */
export function checkRole(state: RunState, spec: WorkPackage, parent?: PackageState): PackageRole | { fault: string } {
  const { baseRole, named } = roleOf(state, spec.role);
  const broken = named ? undefined : brokenRole(state, spec);
  if (broken || !baseRole) return { fault: broken ?? unknownRole(state, spec) };
  const fault =
    whyUnfit(state, spec, baseRole, parent) ??
    whyNotAllowed(spec, [named?.name, baseRole], parent) ??
    whyNoSweep(state, spec, baseRole);
  return fault ? { fault } : { baseRole, named };
}

/** A name that is not a named role, such as `api-explorer`, is a specialisation of its last word. */
function roleOf({ roles }: RunState, role: string): Partial<PackageRole> {
  const name = roleName(role);
  const named = roles.find((known) => known.name === name);
  return { named, baseRole: named?.base ?? WORKER_ROLES.find((base) => name.split(/[\s_-]+/).at(-1) === base) };
}

function brokenRole({ brokenRoles }: RunState, { id, role }: WorkPackage): string | undefined {
  const broken = brokenRoles?.find(({ name }) => name === roleName(role));
  return broken && `"${id}" has the role "${role}", whose file cannot be used. ${broken.fault}`;
}

function unknownRole({ roles }: RunState, { id, role }: WorkPackage): string {
  const hint = /verif|review|skeptic/i.test(role) ? " The work is reviewed without a package for that." : "";
  const known = someOf([...WORKER_ROLES, ...roles.map(({ name }) => name)], 30);
  return `"${id}" has the unknown role "${role}". The roles are ${known}.${hint}`;
}

function whyUnfit(
  state: RunState,
  { id, writes, objective }: WorkPackage,
  role: WorkerRole,
  parent: PackageState | undefined,
): string | undefined {
  if ((role === "explorer" || role === "builder") && !state.hasWorkspace)
    return `"${id}" has the role ${role}, but this run has no workspace. Use a specialist.`;
  if (role === "builder" && parent && !parent.writes)
    return `"${id}" is a builder, but you were given nothing to write.`;
  if (role !== "orchestrator")
    return role !== "builder" && writes?.length ? `"${id}" has writes, but only a builder can write.` : undefined;
  if ((parent?.depth ?? 0) + 2 > state.caps.depth)
    return `"${id}" is an orchestrator, but caps.depth is ${state.caps.depth}, so it could have no workers.`;
  return gist(objective) === state.task
    ? `"${id}" is an orchestrator, and needs a narrower objective than the task itself.`
    : undefined;
}

/** A named role counts as its base role too, since it only narrows that. */
function whyNotAllowed(
  { id, role }: WorkPackage,
  names: (string | undefined)[],
  parent: PackageState | undefined,
): string | undefined {
  const allowed = parent?.scope?.roles;
  if (!allowed || names.some((name) => name && allowed.includes(name))) return undefined;
  return `"${id}" has the role "${role}", but you may use only ${someOf(allowed, 30)}.`;
}

function whyNoSweep(
  { hasWorkspace }: RunState,
  { id, forEach, items }: WorkPackage,
  role: WorkerRole,
): string | undefined {
  if (forEach && items) return `"${id}" has both forEach and items. Give it one.`;
  if ((forEach || items) && role === "orchestrator") return `"${id}" is an orchestrator, which cannot work in batches.`;
  return forEach && (!hasWorkspace || role === "scout")
    ? `"${id}" has forEach, but would have no files to read. Give it items.`
    : undefined;
}
