// Times what Tutti itself adds to a builder's work, on real folders, Redis and sandboxes. No model and no HTTP.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";
import { FOR_NODE } from "../scripts/bundle/program.mjs";

const FILES_IN_A_FOLDER = 20;
const pathOf = (index) => {
  const folder = Math.floor(index / FILES_IN_A_FOLDER);
  return `src/part${folder >> 4}/unit${folder}/file${index}.js`;
};
const textOf = (index) =>
  Array.from({ length: 90 }, (_, line) => `export const value${line} = compute(${index}, ${line * index});\n`).join("");

/** A git repository of files of about 4 KB, with a `node_modules` of a fifth as many. */
export function makeProject(folder, files) {
  const write = (path, text) => {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  };
  for (let index = 0; index < files; index += 1) write(pathOf(index), textOf(index));
  const author = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"];
  for (const args of [["init"], ["add", "."], ["commit", "-qm", "First"]]) {
    execFileSync("git", [...author, ...args], { cwd: folder, stdio: "ignore" });
  }
  for (let index = 0; index < files / 5; index += 1) write(`node_modules/${pathOf(index)}`, textOf(index));
}

/** The packages are TypeScript, and the product's bundle exports nothing. */
async function loadSources(folder) {
  const modules = ["workspace", "workspace/folder", "workshop", "workshop/register", "sandbox", "shared/settings"];
  const contents = [
    ...modules.map((name) => `export * from "@tutti/${name}";`),
    'export { Redis } from "ioredis";',
    'export { startLocalRedis } from "../test/support/redis.ts";',
  ].join("\n");
  const outfile = join(folder, "sources.mjs");
  await build({
    stdin: { contents, resolveDir: dirname(fileURLToPath(import.meta.url)) },
    outfile,
    ...FOR_NODE,
    external: ["@testcontainers/redis"],
  });
  return import(pathToFileURL(outfile));
}

async function measureSize(tutti, { folder, files, redis }) {
  const rows = {};
  async function timed(row, work) {
    const began = performance.now();
    const result = await work();
    rows[row] = Math.round(performance.now() - began);
    return result;
  }
  const project = join(folder, "project");
  makeProject(project, files);
  const keyPrefix = `bench${files}`;
  const store = new tutti.SnapshotStore(redis, keyPrefix);
  const upload = () => tutti.uploadFolder(project, store, folder);
  const { id } = await timed("Snapshot, first upload", upload);
  await timed("Snapshot, repeated", upload);

  const shelf = {
    put: (hash, bytes) => redis.hset(`${keyPrefix}:blobs`, hash, bytes),
    get: (hashes) => redis.hmgetBuffer(`${keyPrefix}:blobs`, hashes),
  };
  const stalls = monitorEventLoopDelay();
  stalls.enable();
  for (const way of ["overlay", "clone"]) {
    const settings = tutti.loadSettings({ env: { TUTTI_HOME: join(folder, way) }, folder });
    const sandbox = await tutti.openSandbox(settings);
    if (way === "overlay" && !sandbox.canOverlay) continue;
    await tutti.registerFolder(settings.home, id, await tutti.locateFolder(project));
    const workshop = new tutti.Workshop({
      settings,
      redis,
      keyPrefix,
      sandbox: { ...sandbox, canOverlay: way === "overlay" },
    });
    const options = { signal: new AbortController().signal, keeps: () => true };
    const [first, second] = [workshop.copy(), workshop.copy()];
    // A store of its own has read nothing yet, like a worker's.
    const tree = await timed(`First copy and an empty command, ${way}`, async () => {
      const opened = await new tutti.SnapshotStore(redis, keyPrefix).openTree(id, shelf);
      await first.run(opened, "true", options);
      return opened;
    });
    await timed(`Later copy and an empty command, ${way}`, () => second.run(tree, "true", options));
    const edit = (start) =>
      `sed -i 1s/value/other/ ${Array.from({ length: 10 }, (_, n) => pathOf(start + n * 100)).join(" ")}`;
    const one = await timed(`A command's 10 edits found, ${way}`, () => first.run(tree, edit(0), options));
    const two = await second.run(tree, edit(1), options);
    const patch = await timed("Merge of two builders, and its patch", async () => {
      const parts = [one, two].map(({ edits }, index) => ({ name: `${index}`, edits }));
      return tutti.makePatch((await tutti.mergeEdits(tree, parts)).tree);
    });
    if (patch.files.length !== 20) throw new Error(`The patch has ${patch.files.length} files: ${one.output}`);
    await workshop.close();
  }
  stalls.disable();
  return { ...rows, "Longest stall of the event loop": Math.round(stalls.max / 1e6) };
}

/** Milliseconds, as a table for `console.table`: a row for each step and a column for each size. */
export async function measureWorkspaces(sizes) {
  const root = mkdtempSync(join(tmpdir(), "tutti-bench-"));
  const tutti = await loadSources(root);
  const server = await tutti.startLocalRedis();
  const redis = new tutti.Redis(server.url);
  const table = {};
  try {
    for (const files of sizes) {
      const rows = await measureSize(tutti, { folder: join(root, `${files}`), files, redis });
      for (const [row, ms] of Object.entries(rows)) table[row] = { ...table[row], [`${files} files`]: ms };
    }
  } finally {
    redis.disconnect();
    await server.stop();
    await tutti.removeFolder(root);
  }
  return table;
}
