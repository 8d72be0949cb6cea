import type { Edit, FileRef } from "@tutti/contract";
import { quoted } from "../paths/names.ts";
import { isSameFile } from "./file-ref.ts";
import { type Content, mergeFile } from "./merge-file.ts";
import { markedSides, wholeSide } from "./sides.ts";
import type { Tree } from "./tree.ts";

export type Part = { name: string; edits: readonly Edit[] };

/** `between` has the earlier part first. `sides` shows both, within a few thousand characters. */
export type Conflict = { path: string; between: [string, string]; sides: string };

/** Stands for whoever made a change that the tree came with. */
const EARLIER_WORK = "earlier work";

/**
 * Applies the parts in order. Where they conflict, the tree holds the file with conflict markers, or else the later
 * side. A process is started only for a text file that two have changed.
 */
export async function mergeEdits(start: Tree, parts: readonly Part[]): Promise<{ tree: Tree; conflicts: Conflict[] }> {
  let tree = start;
  const conflicts: Conflict[] = [];
  const authors = new Map<string, string>();

  for (const { name, edits } of parts) {
    const rivalsFor = (path: string): [string, string] => [authors.get(path) ?? EARLIER_WORK, name];
    const results: Pick<Edit, "path" | "after">[] = [];
    for (const edit of edits) {
      const { path } = edit;
      const current = tree.fileOf(path);
      if (isSameFile(current, edit.after)) continue;
      const between = rivalsFor(path);
      const { after, sides } = isSameFile(current, edit.before)
        ? { after: edit.after }
        : await mergeEdit(tree, edit, between);
      if (sides !== undefined) conflicts.push({ path, between, sides });
      results.push({ path, after });
    }

    tree = tree.with(results.filter(({ after }) => !after));
    const displaced = new Set<string>();
    for (const { path, after } of results) {
      const others = after ? tree.inTheWayOf(path).filter((other) => !displaced.has(other)) : [];
      const [first] = others;
      if (first !== undefined) conflicts.push(fileAgainstFolder(first, path, others.length, rivalsFor(first)));
      for (const other of others) displaced.add(other);
    }
    const removals = [...displaced].map((path) => ({ path, after: null }));
    tree = tree.with([...removals, ...results]);
    for (const { path } of [...removals, ...results]) authors.set(path, name);
  }
  return { tree, conflicts };
}

type Outcome = { after: FileRef | null; sides?: string };

async function mergeEdit(tree: Tree, edit: Edit, between: [string, string]): Promise<Outcome> {
  const contentOf = async (file: FileRef | null | undefined): Promise<Content | null> =>
    file ? { bytes: (await tree.readBytes([file]))[0] as Buffer, mode: file.mode } : null;
  const [base, earlier, later] = await Promise.all([
    contentOf(edit.before),
    contentOf(tree.fileOf(edit.path)),
    contentOf(edit.after),
  ]);
  const merged = await mergeFile({ base, earlier, later }, between);
  if (merged.outcome === "unmergeable") {
    return { after: edit.after, sides: `${wholeSide(between[0], earlier)}\n${wholeSide(between[1], later)}` };
  }
  const { bytes, mode } = merged.content;
  const after = await tree.store(bytes, mode);
  return merged.outcome === "marked" ? { after, sides: markedSides(bytes, between) } : { after };
}

function fileAgainstFolder(lost: string, kept: string, count: number, between: [string, string]): Conflict {
  const path = lost.length < kept.length ? lost : kept;
  const others = count > 1 ? ` and ${count - 1} more` : "";
  const sides = `${between[0]} has ${quoted(lost)}${others}, and ${between[1]} has ${quoted(kept)}, but ${quoted(path)} cannot be both a file and a folder.`;
  return { path, between, sides };
}
