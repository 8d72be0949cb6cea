import { lstatSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import type { Command, Mount, Outcome, Session } from "@tutti/sandbox";
import { foldersOf } from "@tutti/workspace";
import { FolderWriter } from "../disk/files.ts";
import { statsOf, unlocked } from "../disk/walk.ts";
import type { SharedTools } from "../tools.ts";

/** Where a workspace belongs: at `inner` below `root`, which also holds its repository and hoisted dependencies. */
export type Place = { root: string; inner: string };
export const NOWHERE: Place = { root: "/workspace", inner: "" };

const SCRIPT_CHARS = 16_000;
const CHORE_TIMEOUT_MS = 300_000;

export const shellWord = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** A session of the sandbox with a workspace in it: an overlay on a checkout, or else a plain folder. */
export class Booth {
  readonly session: Session;
  /** The root and the workspace, as commands see them. */
  readonly shownRoot: string;
  readonly shown: string;
  /** On the host: the whole workspace, or what differs from the checkout. Commands control all that is in it. */
  readonly own: string;
  readonly isOverlay: boolean;
  readonly #tools: SharedTools;
  readonly #folder: string;
  readonly #inner: string;
  readonly #mounts: Mount[] = [];

  static async open(tools: SharedTools, place: Place, overlayOn?: string): Promise<Booth> {
    const folder = tools.yard.newFolder();
    return new Booth(tools, { folder, session: await tools.sandbox.open(folder), place, overlayOn });
  }

  private constructor(
    tools: SharedTools,
    parts: { folder: string; session: Session; place: Place; overlayOn?: string },
  ) {
    const { folder, session, place, overlayOn } = parts;
    this.#tools = tools;
    this.#folder = folder;
    this.#inner = place.inner;
    this.session = session;
    this.shownRoot = tools.sandbox.canMount ? place.root : session.folder;
    this.shown = join(this.shownRoot, place.inner);
    this.isOverlay = overlayOn !== undefined;
    this.own = new FolderWriter(session.folder).folder(place.inner);
    if (overlayOn === undefined) return;
    this.#mounts.push({ kind: "overlay", from: overlayOn, at: this.shown, changes: this.newFolder("workspace") });
    this.own = this.newFolder("workspace/upper");
  }

  /** Out of every command's reach. */
  newFolder(name: string): string {
    return new FolderWriter(this.#folder).folder(`layers/${name}`);
  }

  /** A path from the workspace, which may lead up from it, as a path below a folder of the host. */
  locate(path: string): { root: string; path: string } {
    return path.startsWith("../")
      ? { root: this.session.folder, path: join(this.#inner, path) }
      : { root: this.own, path };
  }

  run(command: Omit<Command, "at">): Promise<Outcome> {
    return this.session.run({
      ...command,
      command: this.#inner ? `cd -- ${shellWord(this.shown)} || exit; ${command.command}` : command.command,
      at: this.#tools.sandbox.canMount ? this.shownRoot : undefined,
      mounts: [...this.#mounts, ...(command.mounts ?? [])],
    });
  }

  /** Runs Tutti's own lines of shell as a command, which sees an overlay as a whole and can harm nothing else. */
  async chore(lines: readonly string[], signal: AbortSignal, mounts?: readonly Mount[]): Promise<string> {
    let printed = "";
    for (let next = 0; next < lines.length; ) {
      let command = "set -e";
      while (next < lines.length && command.length < SCRIPT_CHARS) command += `\n${lines[next++]}`;
      const { exitCode, output } = await this.run({
        command,
        mounts,
        network: false,
        timeoutMs: CHORE_TIMEOUT_MS,
        signal,
      });
      if (exitCode !== 0) throw new Error(`Could not put the copy in order: ${output}`);
      printed += output;
    }
    return printed;
  }

  /** A command may have locked the folders that lead to the workspace, or put links in their place. */
  reclaim(): void {
    const { folder } = this.session;
    const writer = new FolderWriter(folder);
    unlocked(folder, lstatSync(folder));
    for (const path of this.#inner ? [...foldersOf(this.#inner), this.#inner] : []) {
      if (statsOf(join(folder, path))?.isDirectory() === false) unlinkSync(join(folder, path));
      unlocked(writer.folder(path), lstatSync(join(folder, path)));
    }
  }

  /** Returns at once. */
  close(): void {
    const { yard } = this.#tools;
    // Discarded first, so that another process does the deleting wherever the session lies in the yard.
    const discarding = Promise.resolve().then(() => yard.discard(this.#folder));
    yard.inBackground(discarding.finally(() => this.session.close()));
  }
}
