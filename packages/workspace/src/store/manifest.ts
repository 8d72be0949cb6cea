import { InputError, LIMITS, type SnapshotFile } from "@tutti/contract";
import { decompress, megabytes, sha256 } from "../bytes.ts";
import { pacer } from "../pace.ts";
import { byPath, pathProblem, quoted } from "../paths/names.ts";

/** A file of a small inline workspace, kept in the snapshot's own record. */
type InlineFile = { path: string; size: number; text: string; mode?: undefined };
export type StoredFile = SnapshotFile | InlineFile;

/** A snapshot's id is the hash of this, as JSON. */
type SnapshotRecord = { format: 1; files: StoredFile[] };

export function encodeFiles(files: StoredFile[]): { id: string; json: Buffer } {
  const json = Buffer.from(JSON.stringify({ format: 1, files } satisfies SnapshotRecord));
  return { id: sha256(json), json };
}

export async function decodeFiles(id: string, compressed: Buffer): Promise<{ files: StoredFile[]; bytes: number }> {
  const json = await decompress(compressed);
  const { format, files }: SnapshotRecord = JSON.parse(json.toString());
  if (format !== 1) throw new Error(`Snapshot ${id} has format ${format}, from a newer Tutti. Upgrade this service.`);
  return { files, bytes: json.length };
}

export const hashesOf = (files: readonly StoredFile[]): string[] =>
  files.filter((file) => "hash" in file).map((file) => file.hash);

export const refusal = (path: string, problem: string): InputError =>
  InputError.at("files", `${quoted(path)} ${problem}`, "invalid_workspace");

/** The files in path order. Throws an `InputError` unless they make a tree that a disk could hold. */
export async function checkedTree<File extends StoredFile>(files: readonly File[]): Promise<File[]> {
  if (files.length > LIMITS.snapshotFiles) {
    throw InputError.at("files", `a workspace holds at most ${LIMITS.snapshotFiles} files`, "invalid_workspace");
  }
  const sorted = files.toSorted(byPath);
  const pace = pacer();
  // The earlier paths that the current one starts with. Only the longest can clash with it.
  const prefixes: string[] = [];
  let bytes = 0;
  for (const file of sorted) {
    const { path } = file;
    const problem = pathProblem(path) ?? sizeProblem(file);
    if (problem) throw refusal(path, problem);

    while (!path.startsWith(prefixes.at(-1) ?? "")) prefixes.pop();
    const prefix = prefixes.at(-1) ?? "";
    if (prefix === path) throw refusal(path, "is listed twice");
    if (path[prefix.length] === "/") throw refusal(prefix, `is both a file and the folder of ${quoted(path)}`);
    prefixes.push(path);

    bytes += file.size;
    if (bytes > LIMITS.snapshotBytes) {
      throw refusal(path, `takes the workspace past its limit of ${megabytes(LIMITS.snapshotBytes)}`);
    }
    await pace();
  }
  return sorted;
}

function sizeProblem({ size, mode }: StoredFile): string | undefined {
  if (size > LIMITS.fileBytes) return `is larger than ${megabytes(LIMITS.fileBytes)}`;
  if (mode === "link" && (size === 0 || size > LIMITS.pathChars)) return "is a link whose target is empty or too long";
  return undefined;
}
