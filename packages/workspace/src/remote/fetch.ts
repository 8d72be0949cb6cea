import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "@tutti/contract";
import { megabytes } from "../bytes.ts";
import { GitError, type ScratchRepository } from "../git/scratch.ts";
import { badUrl, type Remote } from "./remote.ts";

const LOOK_MS = 100;
const MOST_MESSAGE_CHARS = 500;

const CONFIG = {
  // One pack and no loose objects, so that there is one folder to measure.
  "fetch.unpackLimit": "1",
  "maintenance.auto": "false",
  // Git leaves a silent server by itself, even if this process is killed.
  "http.lowSpeedLimit": "1",
  "http.lowSpeedTime": "120",
};

export const badRef = (problem: string): InputError => InputError.at("workspace.ref", problem, "invalid_workspace");

/** Fetches one commit, with no history, as `FETCH_HEAD`. */
export async function fetchCommit(
  repository: ScratchRepository,
  remote: Remote,
  { ref, mostBytes, signal }: { ref: string; mostBytes: number; signal: AbortSignal },
): Promise<void> {
  await requirePinning(repository);
  const config = Object.entries({ ...CONFIG, ...remote.config });
  const env: NodeJS.ProcessEnv = {
    GIT_ALLOW_PROTOCOL: "https",
    GIT_TERMINAL_PROMPT: "0",
    GIT_SSL_CAINFO: process.env.GIT_SSL_CAINFO,
    GIT_CONFIG_COUNT: String(config.length),
  };
  for (const [index, [key, value]] of config.entries()) {
    Object.assign(env, { [`GIT_CONFIG_KEY_${index}`]: key, [`GIT_CONFIG_VALUE_${index}`]: value });
  }

  const tooLarge = new AbortController();
  const measure = (): void => {
    if (packedBytes(repository) > mostBytes) tooLarge.abort(badUrl(`sends more than ${megabytes(mostBytes)}`));
  };
  const measuring = setInterval(measure, LOOK_MS);
  try {
    const args = ["fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", remote.url, ref];
    await repository.git(args, { env, signal: AbortSignal.any([signal, tooLarge.signal]) });
    measure();
    tooLarge.signal.throwIfAborted();
  } catch (error) {
    throw error instanceof GitError ? explained(error.stderr, remote, ref) : error;
  } finally {
    clearInterval(measuring);
  }
}

/** An older git would pass over `http.curloptResolve` in silence. */
async function requirePinning(repository: ScratchRepository): Promise<void> {
  const version = String((await repository.git(["version"])).stdout);
  const [major = 0, minor = 0] = version.match(/\d+/g)?.map(Number) ?? [];
  if (major * 1000 + minor < 2037) throw badUrl(`needs git 2.37 or later, and the conductor has ${version.trim()}`);
}

function packedBytes({ folder }: ScratchRepository): number {
  const packs = join(folder, "objects", "pack");
  const sizeOf = (path: string): number | undefined => statSync(path, { throwIfNoEntry: false })?.size;
  if (sizeOf(packs) === undefined) return 0;
  return readdirSync(packs).reduce((bytes, name) => bytes + (sizeOf(join(packs, name)) ?? 0), 0);
}

function explained(stderr: string, { secrets }: Remote, ref: string): InputError {
  if (/couldn't find remote ref|not our ref|unadvertised object|invalid refspec/.test(stderr)) {
    return badRef(`the repository has no ${JSON.stringify(ref)}. Give a branch, a tag or a commit's full id.`);
  }
  if (/could not read Username|Authentication failed/.test(stderr)) {
    return badUrl("is private or does not exist. Give a login that may read it, as in https://USER:TOKEN@HOST/PATH.");
  }
  if (/returned error: 30\d/.test(stderr)) {
    return badUrl("redirects, and redirects are not followed. Give the final URL, which often ends in .git.");
  }
  // The server's own words are in there, and it may repeat what it was sent.
  const message = secrets.reduce((text, secret) => text.replaceAll(secret, "***"), stderr);
  return badUrl(`cannot be fetched: ${message.replace(/\s+/g, " ").trim().slice(-MOST_MESSAGE_CHARS)}`);
}
