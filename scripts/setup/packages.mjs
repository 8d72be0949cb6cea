import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { installUnless } from "./cache.mjs";
import { fail, root, succeeds } from "./commands.mjs";

const readJson = (path) => JSON.parse(readFileSync(join(root, path), "utf8"));

/** Makes node_modules match the lockfile. */
export async function ensurePackages() {
  checkNodeVersion();
  await installUnless(matchesLockfile, async () => {
    console.error("Installing the npm packages (npm ci).");
    await npmCi();
  });
}

export async function npmCi(...more) {
  // No package here needs its install script, and some would look for a compiler.
  const flags = ["--include=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
  if (!(await succeeds(["npm", "ci", ...more, ...flags]))) fail(`"npm ci" failed in ${root}`);
}

function checkNodeVersion() {
  const oldest = readJson("package.json").engines.node.replace(">=", "");
  if (process.versions.node.localeCompare(oldest, "en", { numeric: true }) < 0) {
    fail(`Tutti needs Node ${oldest} or later. This is Node ${process.versions.node}.`);
  }
}

function matchesLockfile() {
  // npm writes this list last, so an installation that was cut short has none.
  const list = "node_modules/.package-lock.json";
  if (!existsSync(join(root, list))) return false;
  const wanted = readJson("package-lock.json").packages;
  return (
    Object.keys(readJson(list).packages).every((path) => path in wanted) && Object.entries(wanted).every(isInPlace)
  );
}

/** Asks the package itself, because `npm install --package-lock-only` rewrites npm's list and installs nothing. */
function isInPlace([path, { version, optional }]) {
  if (!path.includes("node_modules/")) return true;
  const manifest = join(path, "package.json");
  if (!existsSync(join(root, manifest))) return optional;
  return !version || readJson(manifest).version === version;
}
