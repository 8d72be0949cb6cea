import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { findOnPath } from "../scripts/path.mjs";
import { root } from "../scripts/setup/commands.mjs";

const ECHO = "console.log(JSON.stringify({ args: process.argv.slice(2), folder: process.cwd() }));";
const LOCK_ONLY = ["install", "--package-lock-only", "--offline"];

/**
 * The real scripts around a one-line CLI, with dependencies that need no registry. PATH holds only the basics and
 * what a test adds, so no package manager of this machine is ever run.
 */
function freshClone({ main = ECHO, programs = { "redis-server": "", bwrap: "" } } = {}) {
  const base = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "tutti scripts ")));
  onTestFinished(() => fs.rmSync(base, { recursive: true }));
  const clone = join(base, "clone");
  const write = (path, content) => {
    fs.mkdirSync(dirname(join(base, path)), { recursive: true });
    fs.writeFileSync(join(base, path), content, { mode: 0o755 });
  };
  const addPackage = (name) => {
    write(`clone/packages/${name}/package.json`, JSON.stringify({ name, version: "1.0.0" }));
    execFileSync("npm", LOCK_ONLY, { cwd: clone });
  };

  for (const path of ["scripts", "bin", ".npmrc", "tsconfig.json"]) {
    fs.cpSync(join(root, path), join(clone, path), { recursive: true });
  }
  const manifest = JSON.parse(fs.readFileSync(join(root, "package.json"), "utf8"));
  write("clone/package.json", JSON.stringify({ ...manifest, devDependencies: {} }));
  write("clone/packages/cli/src/main.ts", main);
  write("clone/packages/web/src/read/reader.ts", "");
  write("clone/packages/dashboard/index.html", "<!doctype html>");
  for (const name of ["client", "folder"]) write(`clone/packages/cli/src/library/${name}.ts`, "export {};");
  addPackage("cli");
  fs.symlinkSync(join(root, "node_modules"), join(base, "node_modules"));
  fs.mkdirSync(join(base, "path"));
  for (const [name, body] of Object.entries(programs)) write(`path/${name}`, `#!/bin/sh\n${body}`);
  for (const name of ["node", "npm", "sh", "mkdir", "cp"]) fs.symlinkSync(findOnPath(name), join(base, "path", name));

  const env = { PATH: join(base, "path"), HOME: base };
  const start = (command, args, cwd = clone) => spawn(command, args, { cwd, env });
  const run = async (...given) => {
    const child = start(...given);
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    return { stdout, stderr, code };
  };
  return { base, clone, write, addPackage, start, run };
}

test("npm start is tutti run where the user typed it, with only its output and its exit code", async () => {
  const { clone, run } = freshClone({ main: `${ECHO} process.exitCode = 3;` });
  const folder = join(clone, "packages");

  const { stdout, stderr, code } = await run("npm", ["start", "--", "--json", `it's "$HOME"; *`], folder);

  expect(JSON.parse(stdout)).toEqual({ args: ["run", "--json", `it's "$HOME"; *`], folder });
  expect(stderr).toContain("Installing the npm packages");
  expect(code).toBe(3);
});

test("npm start with no arguments is the demo, and installs again only when the lockfile has changed", async () => {
  const { clone, addPackage, run } = freshClone();
  await run("npm", ["start"]);

  const again = await run("npm", ["start"]);
  expect(JSON.parse(again.stdout).args).toEqual(["demo"]);
  expect(again.stderr).toBe("");

  addPackage("added");
  await run("npm", ["start"]);
  expect(fs.existsSync(join(clone, "node_modules/added"))).toBe(true);
});

test("two first commands at once install once", async () => {
  const { run } = freshClone();

  const both = await Promise.all([run("npm", ["start"]), run("npm", ["start"])]);

  expect(both.map(({ code }) => code)).toEqual([0, 0]);
  expect(both.filter(({ stderr }) => stderr.includes("Installing"))).toHaveLength(1);
});

test.each(["SIGINT", "SIGTERM"])("%s to npm start reaches tutti", async (signal) => {
  const main = `process.on("${signal}", () => process.exit(7)); console.log("up"); setTimeout(() => {}, 60_000);`;
  const npm = freshClone({ main }).start("npm", ["start"]);
  await once(npm.stdout, "data");

  npm.kill(signal);

  expect(await once(npm, "exit")).toEqual([7, null]);
});

test("a missing program comes from the next installer when one fails, and is found again later", async () => {
  const conda = 'mkdir -p "$3/bin"; cp "$0" "$3/bin/redis-server"; echo chatter';
  const main = 'require("child_process").execFileSync("sh", ["-c", "command -v redis-server"], { stdio: "inherit" });';
  const { base, run } = freshClone({ main, programs: { micromamba: "exit 1", conda, bwrap: "" } });

  const first = await run("npm", ["start"]);

  expect(first.stderr).toContain("redis-server is missing. Installing it from conda-forge");
  expect(first.stdout).toBe(`${base}/.cache/tutti/programs/redis-server/bin/redis-server\n`);
  expect(await run("npm", ["start"])).toEqual({ ...first, stderr: "" });
});

test("where a program cannot be installed, nothing starts and the command to run is printed", async () => {
  const { run } = freshClone({ programs: { brew: "exit 1" } });

  const { stdout, stderr, code } = await run("npm", ["start"]);

  expect(stderr).toContain("\n  brew install redis\n");
  expect({ stdout, code }).toEqual({ stdout: "", code: 1 });
});

test.runIf(process.platform === "linux")("without bubblewrap, npm start says how to get it and goes on", async () => {
  const { run } = freshClone({ programs: { "redis-server": "", micromamba: "exit 1" } });

  const { stderr, code } = await run("npm", ["start"]);

  expect(stderr).toMatch(/bwrap is missing. Installing it.*cannot run commands.*apt-get install bubblewrap/s);
  expect(code).toBe(0);
});

test("a process that started before a rebuild can still load its lazy chunks, which npm pack leaves out", async () => {
  const main =
    'console.log("up"); process.stdin.once("data", async () => console.log((await import("./a.md")).default));';
  const { write, start, run } = freshClone({ main });
  write("clone/packages/cli/src/a.md", "old");
  await run("npm", ["run", "build"]);
  const running = start("node", ["bin/tutti.js"]);
  await once(running.stdout, "data");

  write("clone/packages/cli/src/a.md", "new");
  await run("npm", ["run", "build"]);
  const later = start("node", ["bin/tutti.js"]);
  for (const { stdin } of [running, later]) stdin.end("go");

  expect(await Promise.all([text(running.stdout), text(later.stdout)])).toEqual(["old\n", "up\nnew\n"]);
  const { stdout } = await run("npm", ["pack", "--dry-run", "--json"]);
  expect(stdout.match(/"dist\/a-\w+\.js"/g)).toHaveLength(1);
});

test("a build is skipped when nothing changed, and one that fails leaves the last one working", async () => {
  const { clone, write, run } = freshClone();
  const builtFile = () => fs.statSync(join(clone, "dist/main.js")).ino;
  expect((await run("node", ["bin/tutti.js"])).stderr).toContain("npm ci && npm run build");
  await run("npm", ["run", "build"]);
  const first = builtFile();

  await run("npm", ["run", "build"]);
  expect(builtFile()).toBe(first);

  write("clone/packages/cli/src/main.ts", 'import "./absent.ts";');
  expect(await run("npm", ["run", "build"])).toMatchObject({ code: 1, stderr: expect.stringContaining("absent.ts") });
  expect((await run("node", ["bin/tutti.js"])).code).toBe(0);
});

test("the licence of each bundled package goes into dist", async () => {
  const { clone, run } = freshClone({ main: 'import { parse } from "yaml"; parse("");' });

  await run("npm", ["run", "build"]);

  const notices = fs.readFileSync(join(clone, "dist/THIRD-PARTY-NOTICES.txt"), "utf8");
  expect(notices).toContain(fs.readFileSync(join(root, "node_modules/yaml/LICENSE"), "utf8").trim());
});
