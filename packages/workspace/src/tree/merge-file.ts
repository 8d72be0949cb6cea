import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type FileRef, LIMITS } from "@tutti/contract";
import { isBinary } from "../bytes.ts";
import { ScratchRepository } from "../git/scratch.ts";

export type Content = { bytes: Buffer; mode?: FileRef["mode"] };

/** Null where the file is absent. */
export type Versions = { base: Content | null; earlier: Content | null; later: Content | null };

type MergedFile =
  | { outcome: "merged"; content: Content }
  /** Both changed the same lines. The content has conflict markers. */
  | { outcome: "marked"; content: Content }
  /** One is a deletion, a link or binary. */
  | { outcome: "unmergeable" };

/** `git merge-file` exits with the number of conflicts, up to this. */
const MOST_CONFLICTS = 127;

/** Joins two different changes to one file. `names` label the earlier and the later side, on one line each. */
export async function mergeFile({ base, earlier, later }: Versions, names: [string, string]): Promise<MergedFile> {
  if (!earlier || !later || [base, earlier, later].some((side) => side?.mode === "link")) {
    return { outcome: "unmergeable" };
  }
  const mode = later.mode === base?.mode ? earlier.mode : later.mode;
  if (base?.bytes.equals(earlier.bytes)) return { outcome: "merged", content: { bytes: later.bytes, mode } };
  if (base?.bytes.equals(later.bytes) || earlier.bytes.equals(later.bytes)) {
    return { outcome: "merged", content: { bytes: earlier.bytes, mode } };
  }
  const texts = { earlier: earlier.bytes, base: base?.bytes ?? Buffer.alloc(0), later: later.bytes };
  if (Object.values(texts).some(isBinary)) return { outcome: "unmergeable" };

  const { stdout, exitCode } = await ScratchRepository.use(async (repository) => {
    await Promise.all(Object.entries(texts).map(([name, bytes]) => writeFile(join(repository.folder, name), bytes)));
    const labels = [names[0], "base", names[1]].flatMap((label) => ["-L", label]);
    return repository.git(["merge-file", "--stdout", ...labels, ...Object.keys(texts)], {
      isSuccess: (conflicts) => conflicts <= MOST_CONFLICTS,
    });
  });
  if (stdout.length > LIMITS.fileBytes) return { outcome: "unmergeable" };
  return { outcome: exitCode === 0 ? "merged" : "marked", content: { bytes: stdout, mode } };
}
