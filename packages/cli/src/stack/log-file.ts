import {
  closeSync,
  fstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  writeSync,
} from "node:fs";
import { join } from "node:path";

const MOST_BYTES = 5 * 1024 * 1024;
const MOST_FILES = 20;

export const logPath = (home: string, name: string): string => join(home, "logs", `${name}.log`);

/** A log under `TUTTI_HOME`. A full one is set aside once, and only the newest files in the folder are kept. */
export class LogFile {
  readonly #path: string;
  #descriptor: number;

  constructor(home: string, name: string) {
    this.#path = logPath(home, name);
    this.#descriptor = this.#open();
  }

  write(line: string): void {
    try {
      if (fstatSync(this.#descriptor).size >= MOST_BYTES) this.#rotate();
      writeSync(this.#descriptor, `${line}\n`);
    } catch {
      // A full disk must not end the process that looks after the others.
    }
  }

  #rotate(): void {
    const full = this.#descriptor;
    if (statSync(this.#path, { throwIfNoEntry: false })) renameSync(this.#path, `${this.#path}.1`);
    this.#descriptor = this.#open();
    closeSync(full);
  }

  #open(): number {
    const folder = join(this.#path, "..");
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const others = readdirSync(folder)
      .map((name) => join(folder, name))
      .filter((path) => path !== this.#path && /\.log(\.1)?$/.test(path))
      .map((path) => ({ path, changed: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0 }))
      .sort((a, b) => b.changed - a.changed);
    for (const { path } of others.slice(MOST_FILES - 1)) rmSync(path, { force: true });
    return openSync(this.#path, "a", 0o600);
  }
}
