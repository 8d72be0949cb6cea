import { isUtf8 } from "node:buffer";
import { BATCH_LIMITS, GIT_FETCH_SECONDS, InputError, LIMITS, type SnapshotFile } from "@tutti/contract";
import { inBatches, megabytes } from "../bytes.ts";
import { secretIn } from "../folder/secrets.ts";
import { modeFromGit } from "../git/modes.ts";
import { GitError, ScratchRepository, TooMuchOutput } from "../git/scratch.ts";
import { pathProblem } from "../paths/names.ts";
import type { SnapshotStore } from "../store/snapshot-store.ts";
import { badRef, fetchCommit } from "./fetch.ts";
import { badUrl, remoteAt } from "./remote.ts";

type GitSource = { url: string; ref?: string };

type Options = {
  /** Hosts that may have a private address. */
  allowedHosts: readonly string[];
  signal?: AbortSignal;
  limits?: { seconds: number; bytes: number };
};

type Listed = Omit<SnapshotFile, "hash"> & { object: string };

/** Nothing that git would read as an option, a pattern or a place to store the commit. */
const PLAIN_REF = /^(?![-+])[^\p{Cc} ~^:?*[\\]+$/u;

/**
 * The id of a snapshot of one commit, without submodules, secrets and oversized files. Throws an `InputError` at
 * `workspace.git` or `workspace.ref`, or the signal's reason.
 */
export async function snapshotFromGit(store: SnapshotStore, source: GitSource, options: Options): Promise<string> {
  const { url, ref = "HEAD" } = source;
  const { allowedHosts, limits = { seconds: GIT_FETCH_SECONDS, bytes: LIMITS.snapshotBytes } } = options;
  if (!PLAIN_REF.test(ref)) throw badRef("must be a branch, a tag or a commit's full id");
  const remote = await remoteAt(url, allowedHosts);

  const overdue = new AbortController();
  const timer = setTimeout(() => overdue.abort(badUrl(`took more than ${limits.seconds} s`)), limits.seconds * 1000);
  const signal = AbortSignal.any([overdue.signal, ...(options.signal ? [options.signal] : [])]);
  try {
    return await ScratchRepository.use(async (repository) => {
      await fetchCommit(repository, remote, { ref, mostBytes: limits.bytes, signal });
      const listed = await listFiles(repository, signal);
      if (listed.length > LIMITS.snapshotFiles) throw badUrl(`holds more than ${LIMITS.snapshotFiles} files`);
      if (listed.reduce((bytes, { size }) => bytes + size, 0) > limits.bytes) {
        throw badUrl(`holds more than ${megabytes(limits.bytes)}`);
      }
      const files: SnapshotFile[] = [];
      for (const batch of inBatches(listed, BATCH_LIMITS)) {
        const kept = (await readFiles(repository, batch, signal)).filter(
          ({ path, mode, bytes }) => mode === "link" || !secretIn(path, bytes),
        );
        const hashes = await store.putContents(kept.map(({ bytes }) => bytes));
        files.push(...kept.map(({ path, size, mode }, at) => ({ path, hash: hashes[at] as string, size, mode })));
      }
      return (await store.putManifest({ files })).id;
    });
  } catch (error) {
    if (error instanceof TooMuchOutput) throw badUrl("holds too much for a workspace");
    if (error instanceof GitError) throw badRef("does not lead to a commit that can be read");
    const isOfFiles = error instanceof InputError && error.errors[0]?.field === "files";
    throw isOfFiles ? badUrl(`cannot be a workspace: ${error.message}`) : error;
  } finally {
    clearTimeout(timer);
  }
}

async function listFiles(repository: ScratchRepository, signal: AbortSignal): Promise<Listed[]> {
  const mostBytes = LIMITS.requestBytes;
  const { stdout } = await repository.git(["ls-tree", "-r", "-z", "--long", "FETCH_HEAD"], { mostBytes, signal });
  const files: Listed[] = [];
  for (const record of stdout.toString("latin1").split("\0")) {
    const [, mode = "", object, size, rawName = ""] = /^(\d+) blob (\w+) +(\d+)\t(.*)$/s.exec(record) ?? [];
    const name = Buffer.from(rawName, "latin1");
    const path = name.toString();
    if (!object || !isUtf8(name) || pathProblem(path) || Number(size) > LIMITS.fileBytes) continue;
    files.push({ path, object, size: Number(size), mode: modeFromGit(mode) });
  }
  return files;
}

async function readFiles(
  repository: ScratchRepository,
  files: Listed[],
  signal: AbortSignal,
): Promise<(Listed & { bytes: Buffer })[]> {
  const input = [files.map(({ object }) => `${object}\n`).join("")];
  const { stdout } = await repository.git(["cat-file", "--batch", "--buffer"], { input, signal });
  // Each is a line about it, its bytes and a newline.
  let end = -1;
  return files.map((file) => {
    const start = stdout.indexOf("\n", end + 1) + 1;
    end = start + file.size;
    return { ...file, bytes: stdout.subarray(start, end) };
  });
}
