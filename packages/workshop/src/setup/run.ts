import {
  copyFileSync,
  lstatSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  type Stats,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { basename, join } from "node:path";
import { modeOf, pathProblem, secretIn, type Tree } from "@tutti/workspace";
import { CannotRun } from "../cannot-run.ts";
import { Booth, type Place } from "../copy/booth.ts";
import { Mirror } from "../copy/mirror.ts";
import { CLONE_FLAGS, clone } from "../disk/clone.ts";
import { FolderWriter, readPlainFile } from "../disk/files.ts";
import { walkUnlocking } from "../disk/walk.ts";
import type { Tools } from "../tools.ts";
import { foldersIn, withoutEdits } from "../trees.ts";
import { digestOf, type Inputs, manifestsOf } from "./inputs.ts";
import { type Label, writeLabel } from "./products.ts";

export type SetupJob = { command: string; tree: Tree; checkout: string; place: Place; signal: AbortSignal };

/** Reading a file, or listing a folder, then moves its access time to the present. So we learn what setup used. */
const MARK_UNREAD = "find . -depth -exec touch -a -h -t 198001020000 {} +";
const LONG_AGO_MS = Date.UTC(1981, 0);

/** Installers keep downloads there that they have also unpacked into the project. */
const DOWNLOAD_CACHES =
  /^(\.npm|(\.cache|Library\/Caches)\/(pip|uv|pypoetry|yarn|Yarn|pnpm|node-gyp)|(\.local\/share|Library)\/pnpm\/store|\.bun\/install\/cache)$/;
const MOST_SECRET_BYTES = 64 * 1024;

/** Runs `setup` on a plain copy of the tree, and fills a cache entry with what it made. Answers the entry's bytes. */
export async function runSetup(tools: Tools, job: SetupJob, entry: string): Promise<number> {
  const { command, tree, signal } = job;
  const { setupSeconds } = tools.settings;
  const booth = await Booth.open(tools, job.place);
  try {
    const mirror = await Mirror.of(booth, withoutEdits(tree), job.checkout);
    await mirror.bringTo(tree, signal);
    const seesReads = keepsAccessTimes(booth.session.home);
    const { exitCode, timedOut, output } = await booth.run({
      command: `${MARK_UNREAD}; ${command}`,
      env: { PATH: `${booth.shown}/.venv/bin:${booth.shown}/node_modules/.bin` },
      network: true,
      timeoutMs: setupSeconds * 1000,
      signal,
    });
    if (timedOut)
      throw new CannotRun(`The setup command took more than TUTTI_SETUP_SECONDS (${setupSeconds}):\n${output}`);
    if (exitCode !== 0) {
      const advice = "It starts with nothing installed. Mend the command, or the files that it reads";
      throw new CannotRun(`The setup command ended with exit code ${exitCode}. ${advice}:\n${output}`);
    }

    booth.reclaim();
    const { paths, executables, ...used } = await traces(
      booth.own,
      tree,
      (stats) => seesReads && stats.atimeMs < LONG_AGO_MS,
    );
    writeLabel(entry, {
      manifests: manifestsOf(tree),
      inputs: { ...used, digest: digestOf(tree, used) },
      paths,
      executables,
      madeIn: tools.sandbox.canMount ? undefined : { root: booth.shownRoot, home: booth.session.home },
    });
    return await harvest(booth, paths, entry);
  } finally {
    booth.close();
  }
}

/** Not so on a disk that is mounted with `noatime` or `nodiratime`, or that can copy a file without reading it. */
function keepsAccessTimes(parent: string): boolean {
  const folder = mkdtempSync(join(parent, "probe-"));
  const file = join(folder, "file");
  writeFileSync(file, "probe");
  for (const location of [file, folder]) utimesSync(location, 0, new Date());
  copyFileSync(file, `${file}-copy`, CLONE_FLAGS);
  readdirSync(folder);
  const areMoved = [file, folder].every((location) => lstatSync(location).atimeMs > LONG_AGO_MS);
  rmSync(folder, { recursive: true });
  return process.platform === "linux" && areMoved;
}

/** What setup made, and what it may have used: all of the tree that is not plainly untouched. */
async function traces(
  root: string,
  tree: Tree,
  isUnread: (stats: Stats) => boolean,
): Promise<Pick<Label, "paths" | "executables"> & Omit<Inputs, "digest">> {
  const folders = foldersIn(tree);
  const paths: string[] = [];
  const executables: string[] = [];
  const untouched = new Set(isUnread(lstatSync(root)) ? [""] : []);
  await walkUnlocking(root, (path, stats) => {
    if (!stats) return false;
    if (tree.has(path) || folders.has(path)) {
      if (isUnread(stats) && (stats.isDirectory() || stats.nlink === 1)) untouched.add(path);
      if (stats.isFile() && modeOf(stats) && !tree.fileOf(path)?.mode) executables.push(path);
    } else if (!pathProblem(path) && basename(path) !== "__pycache__") {
      paths.push(path);
    }
    return folders.has(path);
  });
  const wasUsed = (path: string): boolean => !untouched.has(path);
  return { paths, executables, read: tree.paths.filter(wasUsed), listed: ["", ...folders].filter(wasUsed) };
}

/** Copied and not moved, so that the cache holds only plain files of Tutti's own user. */
async function harvest({ own, session: { home } }: Booth, paths: string[], entry: string): Promise<number> {
  for (const folder of [own, home]) await walkUnlocking(folder, () => true);
  const writer = new FolderWriter(entry);
  const isCredential = (path: string, stats: Stats): boolean =>
    stats.isFile() &&
    /^(\.\w+\/|\.config\/\w+\/)?[^/]+$/.test(path) &&
    secretIn(path, readPlainFile(join(home, path), Math.min(stats.size, MOST_SECRET_BYTES))) !== undefined;
  let bytes = await clone(home, writer.folder("home"), {
    skips: (path, stats) => DOWNLOAD_CACHES.test(path) || isCredential(path, stats),
  });
  for (const path of paths) bytes += await clone(join(own, path), writer.placeFor(`files/${path}`));
  return bytes;
}
