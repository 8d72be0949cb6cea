import { posix } from "node:path";

/** The folders that a pattern surely lies under, and the ending that all its files have, if it fixes one. */
type Outline = { parts: string[]; isGlob: boolean; ending: string };

const WILDCARD = /[*?[{]/;

function outline(pattern: string): Outline {
  const all = posix
    .normalize(pattern.trim())
    .split("/")
    .filter((part) => part !== "" && part !== ".");
  const firstGlob = all.findIndex((part) => WILDCARD.test(part));
  const ending = posix.extname(all.at(-1) ?? "");
  return {
    parts: firstGlob < 0 ? all : all.slice(0, firstGlob),
    isGlob: firstGlob >= 0,
    ending: WILDCARD.test(ending) ? "" : ending,
  };
}

/** No set means everything. */
export const outlineOf = (writes: readonly string[] = ["."]): Outline[] => writes.map(outline);

/** Whether two write sets may share a file. In doubt it says yes, which only costs time; the merge catches a wrong no. */
export const mayOverlap = (first: Outline[], second: Outline[]): boolean =>
  first.some((a) =>
    second.some((b) => {
      const nested = a.parts.every((part, depth) => depth >= b.parts.length || part === b.parts[depth]);
      return nested && !((a.isGlob || b.isGlob) && a.ending && b.ending && a.ending !== b.ending);
    }),
  );

/** Whether every pattern surely names only files that `outer` names. In doubt it says no. */
export const liesWithin = (inner: readonly string[], outer: readonly string[]): boolean =>
  inner.every((pattern) =>
    outer.some((bound) => {
      const [a, b] = [outline(pattern), outline(bound.replace(/\/\*\*$/, ""))];
      return (
        pattern === bound ||
        (!b.isGlob && !pattern.includes("..") && b.parts.every((part, depth) => part === a.parts[depth]))
      );
    }),
  );
