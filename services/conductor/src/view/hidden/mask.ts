import { WORKER_ROLES } from "@tutti/shared/protocol";
import { agentsOf, type RunState } from "../../run/state.ts";

export type Mask = (text: string) => string;

const HIDDEN = "[…]";
const LABEL = `(?:${[...WORKER_ROLES, "package", "report of", "worker", "agent", "unit"].join("|")})`;

const anyOf = (names: string[]): string =>
  names.length > 0
    ? names
        .sort((a, b) => b.length - a.length)
        .map((name) => name.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"))
        .join("|")
    : "(?!)";

/**
 * Takes names out of what agents wrote. One that is an everyday word or a number, such as `client`, goes only where it
 * is used as a name. A path that holds a name stays whole.
 */
export function maskOf(names: string[]): Mask {
  const all = [...new Set(names)];
  const coined = anyOf(all.filter((name) => !/^(\p{L}+|\d+)$/u.test(name)));
  const any = `(?:${anyOf(all)})`;
  const uses = [
    `@report/${any}`,
    `${LABEL} ["'\`]${any}["'\`]`,
    `${LABEL} ${any}`,
    `${any}(?:'s)? (?:report|package|worker|agent)`,
    `the (?:${WORKER_ROLES.join("|")}|lead|verifier)(?='s| (?:found|said|says|reported|reports))`,
    `"${any}"`,
    coined,
  ];
  const pattern = new RegExp(`(?<![\\w/.-])(?:${uses.join("|")})(?![\\w/-]|\\.\\w)`, "gi");
  return (text) => text.replace(pattern, HIDDEN);
}

export function routingNamesOf(state: RunState): string[] {
  const models = Object.values(state.models);
  return [
    ...state.packages.flatMap(({ id, role }) => [id, role]),
    ...agentsOf(state).map(({ id }) => id),
    ...models.flatMap((model) => [model, model.slice(model.indexOf("/") + 1)]),
  ];
}
