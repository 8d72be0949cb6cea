import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { folderWith, newHome, write } from "../testing/workshops.ts";
import { Cache } from "./cache.ts";
import { Yard } from "./yard.ts";

function open(home, mostBytes) {
  const yard = new Yard(home);
  onTestFinished(() => yard.close());
  return { yard, cache: new Cache(yard, mostBytes) };
}

const keysIn = (home) =>
  readdirSync(join(home, "cache"))
    .map((name) => name.split(".")[0])
    .sort();

/** Runs a script that has `yard` and `cache` in a process of its own. */
function inProcess(home, script) {
  const outfile = join(folderWith({}), "script.mjs");
  const contents = `import * as fs from "node:fs"; import { Cache } from "./cache.ts"; import { Yard } from "./yard.ts";
    const yard = new Yard(${JSON.stringify(home)}); const cache = new Cache(yard, 10); ${script}`;
  const stdin = { contents, resolveDir: import.meta.dirname };
  const banner = { js: 'import { createRequire } from "node:module"; const require = createRequire(import.meta.url);' };
  buildSync({ stdin, outfile, banner, bundle: true, format: "esm", platform: "node" });
  const child = spawn(process.execPath, [outfile], { stdio: ["ignore", "pipe", "inherit"] });
  onTestFinished(() => void child.kill());
  return child;
}

test("the least recently used goes first, and never one that is in use", async () => {
  const home = newHome();
  const { cache } = open(home, 30);
  const leases = [];
  for (const key of ["held", "used", "idle"]) leases.push(await cache.obtain(key, async () => 10));
  for (const [index, { folder, release }] of leases.entries()) {
    if (index > 0) release();
    utimesSync(join(folder, "users"), index, index);
  }
  (await cache.obtain("used", () => expect.unreachable())).release();
  await cache.obtain("new", async () => 10);
  expect(keysIn(home)).toEqual(["held", "new", "used"]);
  await cache.obtain("huge", async () => 100);
  expect(keysIn(home)).toEqual(["held", "huge", "new"]);
});

test("a killed process's copies are swept and its leases lapse, but not a live one's", async () => {
  const home = newHome();
  const child = inProcess(
    home,
    `await cache.obtain("theirs", async () => 10); console.log(yard.newFolder()); setInterval(() => {}, 1000);`,
  );
  const copy = `${(await once(child.stdout, "data"))[0]}`.trim();
  await open(home, 0).cache.trim();
  expect([existsSync(copy), keysIn(home)]).toEqual([true, ["theirs"]]);

  child.kill("SIGKILL");
  await once(child, "exit");
  await open(home, 0).cache.trim();
  expect([existsSync(copy), keysIn(home)]).toEqual([false, []]);
});

test("another container's copies are swept once it has been silent for long", () => {
  const home = newHome();
  write(home, { "copies/other-1-silent/x": "", "copies/other-1-heard/x": "" });
  utimesSync(join(home, "copies/other-1-silent"), 0, 0);
  const { yard } = open(home, 0);
  expect(readdirSync(join(home, "copies")).sort()).toEqual([yard.owner, "other-1-heard"].sort());
});

test("processes that evict each other's entries never lose one that they hold", async () => {
  const home = newHome();
  const script = `for (let round = 0; round < 150; round += 1) {
      const key = "k" + (round % 3);
      const lease = await cache.obtain(key, async (folder) => (fs.writeFileSync(folder + "/name", key), 10));
      await cache.trim();
      if (fs.readFileSync(lease.folder + "/name", "utf8") !== key) process.exit(1);
      lease.release();
    }
    await yard.close();`;
  const endings = await Promise.all([1, 2, 3].map(() => once(inProcess(home, script), "exit")));
  expect(endings.map(([code]) => code)).toEqual([0, 0, 0]);
});
