// Bundles the CLI and the services into dist/.
//
// A running process loads chunks lazily, so a build only ever adds to dist/: chunks are named by their content, each
// file appears by rename, and the entry points go last. Delete dist/ to be rid of old chunks.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { licenceNotices } from "./notices.mjs";
import { root } from "./setup/commands.mjs";

const dist = join(root, "dist");
const ENTRY = "main.js";
const READER = "page-reader.js";
const RECORD = ".build.json";
const BUILD_FILES = ["scripts/build.mjs", "scripts/notices.mjs", "package.json", "package-lock.json", "tsconfig.json"];

const digest = (contents) => createHash("sha256").update(contents).digest("hex");

function isUpToDate() {
  if (!existsSync(join(dist, RECORD))) return false;
  const { startedAt, inputs, outputs, entryDigest } = JSON.parse(readFileSync(join(dist, RECORD), "utf8"));
  const isUnchanged = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.ctimeMs < startedAt;
  return (
    inputs.every(isUnchanged) &&
    outputs.every((name) => existsSync(join(dist, name))) &&
    // Of two builds at once, one may write the last entry point and the other the last record.
    digest(readFileSync(join(dist, ENTRY))) === entryDigest
  );
}

async function bundle() {
  const esbuild = await import("esbuild");
  return esbuild.build({
    absWorkingDir: root,
    // The second is the program of the threads that read web pages.
    entryPoints: { main: "packages/cli/src/main.ts", "page-reader": "packages/web/src/read/reader.ts" },
    outdir: dist,
    chunkNames: "[name]-[hash]",
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20.19",
    loader: { ".md": "text", ".lua": "text" },
    // CommonJS dependencies call require() for Node's own modules.
    banner: {
      js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
    },
    metafile: true,
    write: false,
    logLevel: "warning",
  });
}

function publish(name, contents) {
  const draft = join(dist, `.${name}.${process.pid}`);
  writeFileSync(draft, contents);
  renameSync(draft, join(dist, name));
}

async function build() {
  const startedAt = Date.now();
  const { outputFiles, metafile } = await bundle();
  const files = new Map(outputFiles.map((file) => [basename(file.path), file.contents]));
  files.set("THIRD-PARTY-NOTICES.txt", licenceNotices(root, Object.keys(metafile.inputs)));
  const outputs = [...files.keys()];
  const inputs = [...Object.keys(metafile.inputs).map((input) => input.replace(/ with \{.*$/, "")), ...BUILD_FILES];

  mkdirSync(dist, { recursive: true });
  const entries = [READER, ENTRY];
  for (const name of [...outputs.filter((name) => !entries.includes(name)), ...entries]) publish(name, files.get(name));
  // Keeps the chunks of earlier builds out of `npm pack`.
  publish(".npmignore", ["*", ...outputs.map((name) => `!${name}`)].join("\n"));
  publish(RECORD, JSON.stringify({ startedAt, inputs, outputs, entryDigest: digest(files.get(ENTRY)) }));
}

try {
  if (!isUpToDate()) await build();
} catch (error) {
  // esbuild has already printed its own errors.
  if (!error.errors) throw error;
  process.exitCode = 1;
}
