import { LIMITS, type WorkPackage } from "@tutti/contract";
import type { Batch, Errand, Outcome } from "@tutti/shared/protocol";
import { normalizePath, pacer, pathMatcher, type Tree } from "@tutti/workspace";
import { openBase, type Site } from "../host/site.ts";
import { isSwept, readScope } from "../tools/scopes.ts";

/** An agent can open this many in one turn. */
const MOST_FILES = 25;
/** An item may take several turns, and they all share one context. */
const MOST_ITEMS = 5;
/** What a file costs besides its text: its call, its frame and its place in the brief. */
const FILE_OVERHEAD_CHARS = 200;
const READ_AT_ONCE = 200;

/** Lists what a sweep must go through, as the files stand after its inputs, and packs it into batches. */
export async function split(site: Site, errand: Errand): Promise<Outcome> {
  const { runs } = site.workplace.backbone;
  const [spec] = await runs.documents<WorkPackage>(errand.runId, errand.sweep ? [errand.sweep.spec] : []);
  if (!spec || !errand.sweep) throw new Error("The errand names no sweep.");
  const tree = site.charter.snapshot && errand.sweep.readsFiles ? (await openBase(site, errand)).tree : undefined;

  const allows = readScope(spec);
  // A file that was not uploaded is the user's all the same, and has not been read.
  const leftOut = new Set(tree && site.charter.leftOut?.filter((path) => !tree.has(path)));
  const fileOf = (item: string): string | undefined =>
    [item, normalizePath(item.trim()) ?? ""].find((path) => (tree?.has(path) || leftOut.has(path)) && allows(path));
  const items = [...new Set(spec.items)];
  const files = spec.forEach
    ? [...(tree?.paths ?? []), ...leftOut].filter(isSwept(spec))
    : [...new Set(items.flatMap((item) => fileOf(item) ?? []))];
  const unreadable = tree ? await notText(tree, files) : new Set<string>();

  const { room } = errand.sweep;
  const batches = [
    ...packed(
      files.filter((path) => !unreadable.has(path)),
      true,
      (path) => (tree?.sizeOf(path) ?? 0) + FILE_OVERHEAD_CHARS,
      room,
    ),
    ...packed(
      items.filter((item) => !fileOf(item)),
      false,
      (item) => item.length,
      room,
    ),
  ];
  if (batches.length > LIMITS.planPackages) {
    const detail = `it would take ${batches.length} batches, and a package may have ${LIMITS.planPackages}`;
    return { kind: "stopped", reason: "too_large", detail };
  }
  const swept = new Set([spec.forEach, ...files]);
  const isJustThese = (writes: string[]): boolean =>
    writes.every((pattern) => swept.has(pattern)) && files.every(pathMatcher(writes));
  const writesElsewhere = Boolean(spec.writes?.length) && !isJustThese(spec.writes ?? []);
  return { kind: "split", batches, unreadable: [...unreadable], writesElsewhere };
}

async function notText(tree: Tree, paths: string[]): Promise<Set<string>> {
  const found = new Set<string>();
  const pace = pacer();
  for (let first = 0; first < paths.length; first += READ_AT_ONCE) {
    const some = paths.slice(first, first + READ_AT_ONCE);
    const kinds = await Promise.all(some.map(async (path) => (await tree.readText(path))?.kind));
    for (const [place, path] of some.entries()) if (kinds[place] !== "text") found.add(path);
    await pace();
  }
  return found;
}

/** In order, so that the files of one folder stay together. One that is larger than the room has a batch to itself. */
function packed(items: string[], areFiles: boolean, sizeOf: (item: string) => number, room: number): Batch[] {
  const batches: string[][] = [];
  let left = 0;
  for (const item of items) {
    const last = batches.at(-1);
    if (last && last.length < (areFiles ? MOST_FILES : MOST_ITEMS) && sizeOf(item) <= left) last.push(item);
    else {
      batches.push([item]);
      left = room;
    }
    left -= sizeOf(item);
  }
  return batches.map((batch) => ({ items: batch, areFiles }));
}
