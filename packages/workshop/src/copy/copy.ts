import { NoSandbox, type Outcome } from "@tutti/sandbox";
import type { Tree } from "@tutti/workspace";
import { CannotRun } from "../cannot-run.ts";
import { findLocalFolder, type LocalFolder } from "../local/folder.ts";
import type { Tools } from "../tools.ts";
import { withoutEdits } from "../trees.ts";
import type { Changes } from "./admit.ts";
import { Bench } from "./bench.ts";
import type { Guest } from "./guest.ts";

export type RunOptions = { signal: AbortSignal; keeps(path: string): boolean; guest?: Guest };

export type CommandResult = Outcome &
  Changes & {
    seconds: number;
    /** Of a guest, unless it printed too much. */
    stdout?: string;
    /** Guards that could not be had on this machine, and dependencies that could not be given. */
    shortcomings: string[];
  };

type CopyOptions = { setup: string | undefined; history: boolean; tools(): Promise<Tools>; onDisposed(): void };

/** One agent's own files to run commands on. */
export class Copy {
  readonly #options: CopyOptions;
  readonly #disposed = new AbortController();
  #local: { snapshot: string; folder: LocalFolder | undefined } | undefined;
  #bench: Bench | undefined;
  #idle: Promise<unknown> = Promise.resolve();

  constructor(options: CopyOptions) {
    this.#options = options;
  }

  /**
   * Brings the files to `tree`, runs the command in the sandbox, and reports what it changed. Files that commands made
   * and that are in no tree stay, unless `setup` has to run again. Throws `CannotRun`, or the signal's reason.
   */
  run(tree: Tree, command: string, options: RunOptions): Promise<CommandResult> {
    const signal = AbortSignal.any([options.signal, this.#disposed.signal]);
    const result = this.#idle.then(() => this.#run(tree, command, { ...options, signal }));
    this.#idle = result.catch(() => {});
    return result;
  }

  /** Ends a command that still runs. The files are deleted afterwards. */
  async dispose(): Promise<void> {
    this.#disposed.abort(new Error("The copy is no longer in use."));
    await this.#idle;
    this.#closeBench();
    this.#options.onDisposed();
  }

  async #run(tree: Tree, command: string, options: RunOptions): Promise<CommandResult> {
    options.signal.throwIfAborted();
    try {
      if (!this.#bench?.suits(tree)) {
        this.#closeBench();
        this.#bench = await this.#openBench(tree, options.signal);
      }
      return await this.#bench.run(tree, command, options);
    } catch (error) {
      // Nobody knows now what the files hold, so the next command gets new ones.
      this.#closeBench();
      throw explained(error);
    }
  }

  async #openBench(tree: Tree, signal: AbortSignal): Promise<Bench> {
    const tools = await this.#options.tools();
    const snapshot = withoutEdits(tree);
    if (this.#local?.snapshot !== tree.snapshot) {
      this.#local = { snapshot: tree.snapshot, folder: await findLocalFolder(tools, snapshot) };
    }
    const { folder } = this.#local;
    return Bench.open(tools, {
      tree,
      local: folder && !this.#options.history ? { ...folder, repository: undefined, objects: [] } : folder,
      setup: this.#options.setup,
      signal,
    });
  }

  #closeBench(): void {
    this.#bench?.close();
    this.#bench = undefined;
  }
}

function explained(error: unknown): unknown {
  if (error instanceof NoSandbox) return new CannotRun(error.message, { cause: error });
  if (!(error instanceof Error && "syscall" in error && "path" in error)) return error;
  const advice = "Check that TUTTI_HOME is writable, and that its disk has room.";
  return new CannotRun(`The workspace's copy could not be made or read: ${error.message}\n${advice}`, { cause: error });
}
