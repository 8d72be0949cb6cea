// Bundles the CLI and the services into dist/, the dashboard into dist/dashboard/, and what users import into
// dist/library/. Each is built only if one of its own inputs has changed.
//
// A running process or an open page loads chunks lazily, so a build only ever adds to dist/: chunks are named by their
// content, each file appears by rename, and the entry points go last. Delete dist/ to be rid of old chunks.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { bundleDashboard } from "./bundle/dashboard.mjs";
import { bundleLibrary } from "./bundle/library.mjs";
import { bundleProgram } from "./bundle/program.mjs";
import { licenceNotices } from "./notices.mjs";
import { root } from "./setup/commands.mjs";

const RECORD = ".build.json";
const BUILD_FILES = [
  ...["build", "notices"].map((name) => `scripts/${name}.mjs`),
  ...["dashboard", "declarations", "lean", "library", "program"].map((name) => `scripts/bundle/${name}.mjs`),
  ...["package.json", "package-lock.json", "tsconfig.json"],
];

/** Of a target's `entries`, the last is the one that is started. */
const TARGETS = [
  { folder: join(root, "dist/dashboard"), entries: ["index.html"], bundle: bundleDashboard },
  { folder: join(root, "dist/library"), entries: ["folder.js", "client.js"], bundle: bundleLibrary },
  {
    folder: join(root, "dist"),
    entries: ["page-reader.js", "main.js"],
    bundle: bundleProgram,
    holds: ["dashboard", "library"],
  },
];

const digest = (contents) => createHash("sha256").update(contents).digest("hex");

function isUpToDate({ folder, entries }) {
  if (!existsSync(join(folder, RECORD))) return false;
  const { startedAt, inputs, outputs, entryDigest } = JSON.parse(readFileSync(join(folder, RECORD), "utf8"));
  const isUnchanged = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.ctimeMs < startedAt;
  return (
    inputs.every(isUnchanged) &&
    outputs.every((name) => existsSync(join(folder, name))) &&
    // Of two builds at once, one may write the last entry point and the other the last record.
    digest(readFileSync(join(folder, entries.at(-1)))) === entryDigest
  );
}

async function build({ folder, entries, bundle, holds = [] }) {
  const publish = (name, contents) => {
    const draft = join(folder, `.${name}.${process.pid}`);
    writeFileSync(draft, contents);
    renameSync(draft, join(folder, name));
  };
  const startedAt = Date.now();
  const { outputFiles, sources } = await bundle(root);
  const files = new Map(outputFiles.map(({ path, contents }) => [basename(path), contents]));
  files.set("THIRD-PARTY-NOTICES.txt", licenceNotices(root, sources));
  const outputs = [...files.keys()];
  const inputs = [...sources, ...BUILD_FILES];

  mkdirSync(folder, { recursive: true });
  for (const name of [...outputs.filter((name) => !entries.includes(name)), ...entries]) publish(name, files.get(name));
  // Keeps the chunks of earlier builds out of `npm pack`.
  publish(".npmignore", ["*", ...[...outputs, ...holds].map((name) => `!${name}`)].join("\n"));
  publish(RECORD, JSON.stringify({ startedAt, inputs, outputs, entryDigest: digest(files.get(entries.at(-1))) }));
}

try {
  await Promise.all(TARGETS.filter((target) => !isUpToDate(target)).map(build));
} catch (error) {
  if (!error.errors) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
