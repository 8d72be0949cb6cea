import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, realpathSync, renameSync } from "node:fs";
import { utimes } from "node:fs/promises";
import { join } from "node:path";
import { HEARTBEAT_MS, isAlive, newOwnerName, randomName } from "./owner.ts";

/** Both programs pass over links, and cope with any depth. */
const REMOVE = 'rm -rf -- "$0" || { chmod -R u+rwx -- "$0"; rm -rf -- "$0"; }';

/** One process's folder for copies, drafts and rubbish. If the process dies, the next one sweeps it up whole. */
export class Yard {
  readonly owner = newOwnerName();
  readonly home: string;
  readonly #owners: string;
  readonly #folder: string;
  readonly #heartbeat: NodeJS.Timeout;
  readonly #chores = new Set<Promise<unknown>>();

  constructor(home: string) {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    this.home = realpathSync(home);
    this.#owners = join(this.home, "copies");
    this.#folder = join(this.#owners, this.owner);
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    this.#heartbeat = setInterval(() => this.#beat().catch(() => {}), HEARTBEAT_MS).unref();
    this.#sweep();
  }

  newFolder(): string {
    const folder = join(this.#folder, randomName());
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return folder;
  }

  isAlive(owner: string): boolean {
    return isAlive(this.#owners, owner);
  }

  /** Moves it here, and answers where. Undefined if another process was first. */
  takeIn(location: string): string | undefined {
    const own = join(this.#folder, randomName());
    try {
      renameSync(location, own);
      return own;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
      throw error;
    }
  }

  /** Takes it out of the way at once, and deletes it in another process. */
  discard(location: string): void {
    const rubbish = this.takeIn(location);
    if (rubbish) this.inBackground(remove(rubbish));
  }

  /** For tidying that only `close` waits for. What it fails to remove goes with the yard. */
  inBackground(work: Promise<unknown>): void {
    const chore = work.catch(() => {}).finally(() => this.#chores.delete(chore));
    this.#chores.add(chore);
  }

  async close(): Promise<void> {
    clearInterval(this.#heartbeat);
    while (this.#chores.size > 0) await Promise.all(this.#chores);
    await remove(this.#folder);
  }

  async #beat(): Promise<void> {
    await utimes(this.#folder, new Date(), new Date());
    this.#sweep();
  }

  #sweep(): void {
    for (const owner of readdirSync(this.#owners)) if (!this.isAlive(owner)) this.discard(join(this.#owners, owner));
  }
}

const remove = (location: string): Promise<unknown> =>
  once(spawn("/bin/sh", ["-c", REMOVE, location], { stdio: "ignore", env: {} }), "exit");
