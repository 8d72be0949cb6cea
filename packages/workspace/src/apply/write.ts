import {
  chmodSync,
  chownSync,
  lstatSync,
  mkdirSync,
  renameSync,
  rmdirSync,
  type Stats,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import type { Edit } from "@tutti/contract";
import { readFileOrLink } from "../folder/entry.ts";
import { foldersOf, quoted } from "../paths/names.ts";
import type { Content } from "../tree/merge-file.ts";
import { Aside } from "./aside.ts";
import { Disk, isSameContent } from "./disk.ts";
import type { Refusal, Step } from "./plan.ts";

const CHANGED_MEANWHILE = "it changed at this very moment";

/**
 * Takes all the steps, or none and says why. New contents are written aside first, and old files are moved aside and
 * never overwritten, so that undoing needs no room on the disk. Synchronous, so that no signal's handler can cut in.
 */
export function writeSteps(root: string, steps: Step[], edits: readonly Edit[]): Refusal | undefined {
  const undo: (() => void)[] = [];
  const deletions = steps.filter(({ after }) => !after);
  const writes = steps.filter((step): step is Step & { after: Content } => step.after !== null);
  let aside: Aside | undefined;
  let path = ".";

  function move(from: string, to: string): void {
    renameSync(from, to);
    undo.push(() => renameSync(to, from));
  }

  function makeFolders(): void {
    for (const folder of foldersOf(path).map((name) => join(root, name))) {
      const stats = statsOf(folder);
      if (stats?.isDirectory()) continue;
      if (stats) throw new Error(CHANGED_MEANWHILE);
      mkdirSync(folder);
      undo.push(() => rmdirSync(folder));
    }
  }

  /** Looked at once it is out of an editor's reach, so that a save since the plan is not lost. */
  function moveAside(before: Content | "folder", kept: string): Stats | undefined {
    mkdirSync(dirname(kept), { recursive: true });
    move(join(root, path), kept);
    if (!isAsPlanned(kept, before)) throw new Error(CHANGED_MEANWHILE);
    return statsOf(kept);
  }

  try {
    aside = Aside.make(root, edits);
    for (const step of writes) {
      path = step.path;
      create(aside.newFile(path), step.after);
    }
    for (const step of [...deletions, ...writes]) {
      path = step.path;
      makeFolders();
      const kept = step.before === "folder" ? aside.oldFolder(path) : aside.oldFile(path);
      const old = step.before && moveAside(step.before, kept);
      if (!step.after) continue;
      const fresh = aside.newFile(path);
      if (old?.isFile() && step.after.mode !== "link") inherit(fresh, old, step.after);
      if (statsOf(join(root, path))) throw new Error("another file has taken its name");
      move(fresh, join(root, path));
    }
  } catch (error) {
    if (aside) undoAll(undo, aside);
    const { code, message } = error as NodeJS.ErrnoException;
    return { path, reason: `cannot be written (${code ?? message})` };
  }
  aside.remove();
  for (const deleted of deletions) removeEmptyFolders(root, deleted.path);
  return undefined;
}

const statsOf = (location: string): Stats | undefined => lstatSync(location, { throwIfNoEntry: false });

function create(location: string, { bytes, mode }: Content): void {
  if (mode === "link") symlinkSync(bytes, location);
  else writeFileSync(location, bytes, { mode: mode === "executable" ? 0o777 : 0o666 });
}

function isAsPlanned(location: string, planned: Content | "folder"): boolean {
  if (planned === "folder") return new Disk(location).leavesOf(".").next().done === true;
  const found = readFileOrLink(location);
  return "bytes" in found && isSameContent(found, planned);
}

/** A file keeps its owner and permissions. If it is to become executable, whoever may read it may run it. */
function inherit(location: string, old: Stats, { mode }: Content): void {
  const permissions = old.mode & 0o777;
  const toggled = mode ? permissions | 0o100 | ((permissions & 0o444) >> 2) : permissions & ~0o111;
  chmodSync(location, Boolean(mode) === Boolean(permissions & 0o100) ? permissions : toggled);
  try {
    chownSync(location, old.uid, old.gid);
  } catch {
    // Only root may give a file away.
  }
}

function undoAll(undo: (() => void)[], aside: Aside): void {
  const failures: string[] = [];
  for (const step of undo.toReversed()) {
    try {
      step();
    } catch (error) {
      failures.push((error as Error).message);
    }
  }
  if (failures.length > 0) {
    const place = quoted(aside.oldFile(""));
    throw new Error(`Applying failed, and so did undoing it (${failures[0]}). Your files are in ${place}.`);
  }
  aside.remove();
}

/** As git does. */
function removeEmptyFolders(root: string, deleted: string): void {
  const folders = foldersOf(deleted).map((folder) => join(root, folder));
  try {
    // One of them may have just become a link.
    if (!folders.every((folder) => statsOf(folder)?.isDirectory())) return;
    for (const folder of folders.toReversed()) rmdirSync(folder);
  } catch {
    // It holds something else.
  }
}
