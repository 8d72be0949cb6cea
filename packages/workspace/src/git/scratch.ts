import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";

const TIMEOUT_SECONDS = 120;
const MOST_MESSAGE_BYTES = 2 ** 20;

type GitOptions = {
  input?: Iterable<Buffer | string> | AsyncIterable<Buffer | string>;
  env?: NodeJS.ProcessEnv;
  signal?: AbortSignal;
  /** Past this much output, git is stopped with a `TooMuchOutput`. */
  mostBytes?: number;
  /** By default only 0. */
  isSuccess?: (exitCode: number) => boolean;
};

export class GitError extends Error {
  readonly stderr: string;

  constructor(command: string, stderr: string) {
    super(`git ${command} failed: ${stderr.trim()}`);
    this.name = "GitError";
    this.stderr = stderr;
  }
}

export class TooMuchOutput extends Error {}

/** An empty bare repository of our own. Git reads no config or attributes there, so it runs no other program. */
export class ScratchRepository {
  readonly folder: string;

  private constructor(folder: string) {
    this.folder = folder;
  }

  static async use<T>(work: (repository: ScratchRepository) => Promise<T>): Promise<T> {
    const folder = mkdtempSync(join(tmpdir(), "tutti-git-"));
    try {
      // All that `git init` would add is a process.
      for (const name of ["objects", "refs"]) mkdirSync(join(folder, name));
      writeFileSync(join(folder, "HEAD"), "ref: refs/heads/unborn\n");
      writeFileSync(
        join(folder, "config"),
        "[core]\nbare = true\nfsync = none\nprotectNTFS = false\nquotePath = false\n",
      );
      return await work(new ScratchRepository(folder));
    } finally {
      await rm(folder, { recursive: true, force: true, maxRetries: 3 });
    }
  }

  async git(args: string[], options: GitOptions = {}): Promise<{ stdout: Buffer; exitCode: number }> {
    const { input = [], env, mostBytes = Infinity, isSuccess = (exitCode) => exitCode === 0 } = options;
    const signal = options.signal ?? AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
    signal.throwIfAborted();
    const child = await this.#start(args, env);
    const stop = (): void => endGroup(child);
    signal.addEventListener("abort", stop);
    if (signal.aborted) stop();
    try {
      const [stdout, stderr, [exitCode], feedingError] = await Promise.all([
        collect(child.stdout, mostBytes),
        collect(child.stderr, MOST_MESSAGE_BYTES),
        once(child, "close"),
        pipeline(Readable.from(input), child.stdin).catch((error: NodeJS.ErrnoException) => error),
      ]);
      signal.throwIfAborted();
      // When git stops reading, its own message says why.
      if (feedingError && !/^(EPIPE|ERR_STREAM_)/.test(feedingError.code ?? "")) throw feedingError;
      if (exitCode === null || !isSuccess(exitCode)) throw new GitError(args[0] ?? "", stderr.toString());
      return { stdout, exitCode };
    } finally {
      signal.removeEventListener("abort", stop);
      if (child.exitCode === null && child.signalCode === null) stop();
    }
  }

  async #start(args: string[], env: NodeJS.ProcessEnv | undefined): Promise<ChildProcessWithoutNullStreams> {
    const child = spawn("git", args, {
      cwd: this.folder,
      // A group of its own, so that its helpers end with it, and no terminal to ask at.
      detached: true,
      env: {
        PATH: process.env.PATH,
        LC_ALL: "C",
        GIT_DIR: this.folder,
        GIT_CONFIG_GLOBAL: "/dev/null",
        GIT_CONFIG_NOSYSTEM: "1",
        GIT_ATTR_NOSYSTEM: "1",
        ...env,
      },
    });
    await once(child, "spawn").catch((error: NodeJS.ErrnoException) => {
      throw error.code === "ENOENT" ? new Error("This needs git, which is not on the PATH. Install it.") : error;
    });
    return child;
  }
}

async function collect(stream: Readable, mostBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of stream) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > mostBytes) throw new TooMuchOutput(`git printed more than ${mostBytes} bytes.`);
  }
  return Buffer.concat(chunks);
}

function endGroup({ pid }: ChildProcessWithoutNullStreams): void {
  try {
    process.kill(-(pid as number), "SIGKILL");
  } catch {
    // It has just ended by itself.
  }
}
