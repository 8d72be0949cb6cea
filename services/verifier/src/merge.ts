import { openBase, type Site } from "@tutti/agent";
import { clip, type Errand, type MergeOutcome } from "@tutti/shared";
import { makePatch } from "@tutti/workspace";
import { editsThatRestore } from "./judge.ts";

const DIFF_CHARS = 1_000_000;

export async function merge(site: Site, errand: Errand): Promise<MergeOutcome> {
  const [untouched, { tree, conflicts }] = await Promise.all([
    openBase(site, { ...errand, base: [] }),
    openBase(site, errand),
  ]);
  const [{ patch, diff, files }, { judge, newTests }] = await Promise.all([
    makePatch(tree),
    editsThatRestore(untouched.tree, tree, errand.commands),
  ]);
  const judging = new Set(judge.map(({ path }) => path));
  return {
    kind: "merge",
    edits: [...tree.edits],
    files: files.map((file) =>
      judging.has(file.path) || judging.has(file.from ?? "") ? { ...file, test: true } : file,
    ),
    patch: await site.workplace.backbone.runs.storePatch(errand.runId, patch),
    diff: clip(diff, DIFF_CHARS),
    conflicts,
    originals: [...judge, ...newTests],
    landmarks: sample(untouched.tree.paths.filter((path) => tree.has(path))),
  };
}

const LANDMARKS = 20;
const sample = (paths: string[]): string[] =>
  paths.filter((_, place) => place % Math.ceil(paths.length / LANDMARKS) === 0);
