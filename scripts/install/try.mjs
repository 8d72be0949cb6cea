// `npm run try:install`: installs Tutti outside the checkout, as a dependency and globally, and uses
// each installation. All of it happens in one temporary folder, which also holds the global prefixes.
import { cpSync, existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { fail, root } from "../setup/commands.mjs";
import { ensurePackages } from "../setup/packages.mjs";
import { ensurePrograms, PROGRAMS } from "../setup/programs.mjs";
import { output } from "./output.mjs";
import { USES } from "./uses.mjs";

const SOURCES = { tarball, git };
const WAYS = ["dependency", "global"];
const asked = process.argv.slice(2);
if (!asked.every((word) => Object.hasOwn(SOURCES, word) || WAYS.includes(word)))
  fail("Usage: npm run try:install -- [tarball|git] [dependency|global]");
const chosenOf = (all) => (all.some((word) => asked.includes(word)) ? all.filter((word) => asked.includes(word)) : all);

await ensurePackages();
await ensurePrograms(PROGRAMS);

const base = realpathSync(mkdtempSync(join(tmpdir(), "tutti-install-")));
// `npm run` passes its own settings on, the checkout's prefix among them. Where packages come from is kept.
const isInherited = (name) => !/^(TUTTI_|npm_(?!config_(registry|userconfig|cache|\/\/)))/.test(name);
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => isInherited(name)));
const QUIETLY = ["--no-audit", "--no-fund", "--prefer-offline", "--loglevel=error"];

async function tarball() {
  const packed = await output("npm", ["pack", "--pack-destination", base, ...QUIETLY], { cwd: root, env });
  return join(base, packed.trim().split("\n").at(-1));
}

/** A repository of the working tree, so that what is not committed yet is tried too. */
async function git() {
  const cwd = join(base, "repository");
  const listed = await output("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], { cwd: root });
  for (const path of listed.split("\0").filter((path) => path && existsSync(join(root, path)))) {
    cpSync(join(root, path), join(cwd, path));
  }
  const author = ["-c", "user.name=Trial", "-c", "user.email=trial@example.com", "-c", "commit.gpgSign=false"];
  for (const args of [["init"], ["add", "--all"], [...author, "commit", "--message", "Trial"]]) {
    await output("git", args, { cwd });
  }
  return `git+${pathToFileURL(cwd)}`;
}

/** Installs for a new project, which is a repository that ignores node_modules, as most are. */
async function install(spec, folder, isGlobal) {
  const [cwd, prefix] = [join(folder, "project"), join(folder, "prefix")];
  const place = { cwd, env: { ...env, npm_config_prefix: prefix, TUTTI_HOME: join(folder, "home") } };
  mkdirSync(join(prefix, "lib"), { recursive: true });
  cpSync(new URL("consumer", import.meta.url), cwd, { recursive: true });
  writeFileSync(join(cwd, "package.json"), JSON.stringify({ private: true, type: "module" }));
  writeFileSync(join(cwd, ".gitignore"), "node_modules\n");
  await output("git", ["init"], place);

  await output("npm", ["install", ...(isGlobal ? ["--global"] : []), spec, ...QUIETLY], place);
  // Node imports no global package until it is linked into a project.
  if (isGlobal) await output("npm", ["link", "tutti", "--ignore-scripts", ...QUIETLY], place);
  const tutti = isGlobal ? join(prefix, "bin/tutti") : join(cwd, "node_modules/.bin/tutti");
  return { place, tutti, installed: realpathSync(join(cwd, "node_modules/tutti")) };
}

async function step(name, work) {
  const startedAt = Date.now();
  const result = await work().catch((error) => fail(`FAILED ${name}\n${error.message}\nIts files are in ${base}`));
  console.log(`ok ${name} (${((Date.now() - startedAt) / 1000).toFixed(1)} s)`);
  return result;
}

console.log(`Node ${process.versions.node}, npm ${(await output("npm", ["--version"])).trim()}`);
for (const source of chosenOf(Object.keys(SOURCES))) {
  const spec = await step(`${source}: is made`, SOURCES[source]);
  for (const way of chosenOf(WAYS)) {
    const folder = join(base, `${source}-${way}`);
    const installation = await step(`${source}, ${way}: installs`, () => install(spec, folder, way === "global"));
    for (const [name, use] of Object.entries(USES)) await step(`${source}, ${way}: ${name}`, () => use(installation));
  }
}
rmSync(base, { recursive: true });
