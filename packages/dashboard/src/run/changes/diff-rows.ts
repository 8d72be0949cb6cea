import type { FileChange } from "@tutti/contract";
import { parsePatch, type StructuredPatchHunk } from "diff";

export type DiffRow =
  | { kind: "file"; change: FileChange }
  | { kind: "hunk"; text: string }
  | { kind: "added" | "removed" | "same"; text: string; before?: number; after?: number };

const KINDS = { "+": "added", "-": "removed", " ": "same" } as const;

/** A patch as one flat list, in the order of the result's changes. */
export function diffRows(patch: string, changes: FileChange[]): DiffRow[] {
  const hunksByPath = new Map<string, StructuredPatchHunk[]>();
  for (const { oldFileName, newFileName, hunks } of parsePatch(patch)) {
    const path = (newFileName === "/dev/null" ? oldFileName : newFileName)?.replace(/^[ab]\//, "") ?? "";
    // A file that becomes a link is in the patch twice.
    hunksByPath.set(path, [...(hunksByPath.get(path) ?? []), ...hunks]);
  }
  return changes.flatMap((change): DiffRow[] => {
    const rows = (hunksByPath.get(change.path) ?? []).flatMap(rowsOf);
    const text = change.added === undefined ? "A binary file" : "No line changed";
    return [{ kind: "file", change }, ...(rows.length > 0 ? rows : [{ kind: "hunk", text } as const])];
  });
}

function rowsOf({ oldStart, newStart, newLines, lines }: StructuredPatchHunk): DiffRow[] {
  let [before, after] = [oldStart, newStart];
  const rows = lines.map((line): DiffRow => {
    const kind = KINDS[line.charAt(0) as keyof typeof KINDS];
    if (!kind) return { kind: "hunk", text: line.slice(2) };
    return {
      kind,
      text: line.slice(1),
      before: kind === "added" ? undefined : before++,
      after: kind === "removed" ? undefined : after++,
    };
  });
  return oldStart > 1 ? [{ kind: "hunk", text: `Lines ${newStart} to ${newStart + newLines - 1}` }, ...rows] : rows;
}
