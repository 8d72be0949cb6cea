import { BATCH_LIMITS, type Edit, type FileChange, type FileRef } from "@tutti/contract";
import { inBatches } from "../bytes.ts";
import { gitModeOf } from "../git/modes.ts";
import { ScratchRepository } from "../git/scratch.ts";
import { byPath } from "../paths/names.ts";
import { contentsOf } from "./file-ref.ts";
import type { Tree } from "./tree.ts";

export type Patch = {
  /** As `git apply` takes it. */
  patch: Buffer;
  /** For reading: it names binary files, but holds none. */
  diff: string;
  /** A binary file has no counts of lines. */
  files: FileChange[];
};

const STATUSES: Record<string, FileChange["status"]> = { A: "added", D: "deleted", R: "renamed" };

/** The tree's edits as a patch. Both sides of each are kept with the run, because its snapshot will expire. */
export async function makePatch(tree: Tree): Promise<Patch> {
  if (tree.edits.length === 0) return { patch: Buffer.alloc(0), diff: "", files: [] };
  return ScratchRepository.use(async (repository) => {
    await repository.git(["fast-import", "--quiet", "--done"], { input: importStream(tree) });
    // `git apply` refuses to make a folder where a link was, if the link leaves by a rename.
    const replacesLink = tree.edits.some(
      ({ path, before }) => before?.mode === "link" && tree.inTheWayOf(path).length > 0,
    );
    const renames = replacesLink ? "--no-renames" : "--find-renames";
    const compare = async (...format: string[]): Promise<Buffer> =>
      (await repository.git(["diff-tree", "-r", renames, ...format, "refs/heads/before", "refs/heads/after"])).stdout;
    const listing = await compare("-z", "--raw", "--numstat", "--patch");
    const end = listing.indexOf("\0\0");
    const files = parseListing(listing.toString("utf8", 0, end).split("\0"));
    const plain = listing.subarray(end + 2);
    const hasBinary = files.some(({ added }) => added === undefined);
    return { patch: withClearHeaders(hasBinary ? await compare("--binary") : plain), diff: plain.toString(), files };
  });
}

/** Two commits that hold only the changed files. */
async function* importStream(tree: Tree): AsyncGenerator<Buffer | string> {
  const marks = new Map<string, number>();
  for (const batch of inBatches(contentsOf(tree.edits), BATCH_LIMITS)) {
    const contents = await tree.readBytes(batch);
    const stored = await Promise.all(contents.map((bytes) => tree.store(bytes)));
    yield Buffer.concat(
      contents.flatMap((bytes, index) => {
        marks.set((stored[index] as FileRef).hash, marks.size + 1);
        return [Buffer.from(`blob\nmark :${marks.size}\ndata ${bytes.length}\n`), bytes];
      }),
    );
  }
  for (const side of ["before", "after"] as const) {
    const entry = ({ path, [side]: file }: Edit): string =>
      file ? `M ${gitModeOf(file)} :${marks.get(file.hash)} ${cQuoted(path)}\n` : "";
    yield `commit refs/heads/${side}\ncommitter Tutti <> 0 +0000\ndata 0\n${tree.edits.map(entry).join("")}\n`;
  }
  yield "done\n";
}

const cQuoted = (path: string): string => `"${path.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;

/** Git 2.39 misreads its own header for a folder whose name ends in a space, unless the path is quoted. */
function withClearHeaders(patch: Buffer): Buffer {
  if (!patch.includes(" /")) return patch;
  const header = /(?<=^|\n)diff --git a\/(?=[^\n]* \/)([^\n]+) b\/\1(?=\n)/g;
  return Buffer.from(patch.toString("latin1").replace(header, 'diff --git "a/$1" "b/$1"'), "latin1");
}

/** All the `--raw` records come first, then a `--numstat` record for each in the same order. */
function parseListing(fields: string[]): FileChange[] {
  const files: FileChange[] = [];
  let at = 0;
  const take = (): string => fields[at++] ?? "";
  while (fields[at]?.startsWith(":")) {
    const status = STATUSES[take().replace(/^.* |\d+$/g, "")] ?? "modified";
    files.push(status === "renamed" ? { from: take(), path: take(), status } : { path: take(), status });
  }
  for (const file of files) {
    const [added, removed] = take().split("\t");
    if (added !== "-") Object.assign(file, { added: Number(added), removed: Number(removed) });
    if (file.status === "renamed") at += 2;
  }
  return files.sort(byPath);
}
