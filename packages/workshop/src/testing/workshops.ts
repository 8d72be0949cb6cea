import { randomUUID } from "node:crypto";
import { mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openSandbox, removeFolder } from "@tutti/sandbox";
import { uploadFolder } from "@tutti/workspace/folder";
import { Redis } from "ioredis";
import { expect, inject, onTestFinished } from "vitest";
import { SettingsFile } from "../../../shared/src/settings/schema.ts";
import { newShelf, openStore } from "../../../workspace/src/testing/stores.ts";
import { Workshop } from "../index.ts";
import { locateFolder, registerFolder } from "../local/register.ts";

export { folderWith, git, repositoryWith, write } from "../../../workspace/src/testing/folders.ts";
export { edited, treeWith } from "../../../workspace/src/testing/stores.ts";

/** An overlay where this machine has them, a clone that is shown at a fixed path, and a clone that is not. */
export const MODES = process.platform === "linux" ? ["overlay", "clone", "container"] : ["clone"];

export function newHome() {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "tutti-home-")));
  onTestFinished(() => removeFolder(home));
  return home;
}

/** Workshops with one `keyPrefix` and homes of their own are machines of one fleet. */
export async function openWorkshop(mode, { home = newHome(), keyPrefix = randomUUID(), ...given } = {}) {
  const settings = { ...SettingsFile.parse({ sandbox: mode === "container" ? mode : "auto", ...given }), home };
  const redis = new Redis(inject("redisUrl"));
  const sandbox = mode === "clone" ? { ...(await openSandbox(settings)), canOverlay: false } : undefined;
  const workshop = new Workshop({ settings, redis, keyPrefix, sandbox });
  onTestFinished(() => workshop.close().finally(() => redis.disconnect()));
  return { workshop, home, redis, keyPrefix, settings };
}

export const run = (copy, tree, command, options = {}) =>
  copy.run(tree, command, { signal: new AbortController().signal, keeps: () => true, ...options });

/** The output of a command that must succeed. */
export async function outputOf(copy, tree, command) {
  const { exitCode, output } = await run(copy, tree, command);
  expect(exitCode, output).toBe(0);
  return output.trim();
}

/** Each edited path's text, with its mode if it has one, or null. */
export async function textsOf(tree, edits) {
  const text = async (file) => `${file.mode ? `${file.mode}: ` : ""}${(await tree.readBytes([file]))[0]}`;
  return Object.fromEntries(
    await Promise.all(edits.map(async ({ path, after }) => [path, after && (await text(after))])),
  );
}

/** Uploads and registers a folder, as the CLI does. */
export async function treeOfFolder(home, folder) {
  const { store } = openStore();
  const { id } = await uploadFolder(folder, store);
  await registerFolder(home, id, await locateFolder(folder));
  return store.openTree(id, newShelf());
}
