import { rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { isatty } from "node:tty";
import { findOnPath } from "../path.mjs";
import { cacheFolder, installUnless } from "./cache.mjs";
import { fail, succeeds } from "./commands.mjs";

const isRoot = process.getuid?.() === 0;
const isLinux = process.platform === "linux";

const BUBBLEWRAP = {
  commands: ["bwrap"],
  packages: { conda: "bubblewrap", apt: "bubblewrap", dnf: "bubblewrap", pacman: "bubblewrap" },
  without: "Tasks that only read still work, but agents cannot run commands.",
};

/**
 * What Tutti needs besides Node and git. Any one of `commands` will do; `packages` has its name in each manager. One
 * that has `without` may stay missing, at that cost.
 */
export const PROGRAMS = [
  {
    commands: ["redis-server", "valkey-server"],
    packages: { conda: "redis-server", apt: "redis-server", brew: "redis", dnf: "valkey", pacman: "valkey" },
  },
  ...(isLinux ? [BUBBLEWRAP] : []),
];

/** For the tests of container mode, which run only as root. */
const CONTAINER_PROGRAMS = (isLinux && isRoot ? Object.entries({ nft: "nftables", ip: "iproute2" }) : []).map(
  ([command, apt]) => ({ commands: [command], packages: { apt }, without: "The tests of container mode will fail." }),
);

/** The dashboard's tests and its benchmark drive it. */
export const CHROMIUM = {
  commands: ["chromium", "chromium-browser", "google-chrome"],
  packages: { apt: "chromium", brew: "chromium", dnf: "chromium", pacman: "chromium" },
  without: "The tests of the dashboard will fail.",
};

/** The tests of the CLI look for leftover processes with `ps`, which a minimal Linux lacks. */
export const TEST_PROGRAMS = [
  { commands: ["ps"], packages: { conda: "procps-ng", apt: "procps", dnf: "procps-ng", pacman: "procps-ng" } },
  CHROMIUM,
  ...CONTAINER_PROGRAMS,
];

// Without a terminal, nobody could answer a password prompt.
const asRoot = isRoot ? [] : ["sudo", ...(isatty(0) ? [] : ["-n"])];
const sudo = isRoot ? "" : "sudo ";

const conda = (command) => ({
  command,
  manager: "conda",
  step: (name, folder) => [command, "create", "-yqp", folder, "--override-channels", "-c", "conda-forge", name],
  where: (folder) => `from conda-forge into ${folder}`,
});

/** In order of preference. One with `step` is tried; one with `advice` may be recommended. */
const INSTALLERS = [
  conda("micromamba"),
  conda("conda"),
  {
    command: "apt-get",
    manager: "apt",
    // One broken source fails the update, yet the package may well be had from the others.
    step: (name) => [
      ...asRoot,
      "sh",
      "-c",
      `apt-get update -qq; DEBIAN_FRONTEND=noninteractive apt-get install -yqq ${name}`,
    ],
    where: () => "system-wide with apt",
    advice: (name) => `${sudo}apt-get update && ${sudo}apt-get install ${name}`,
  },
  {
    command: "brew",
    manager: "brew",
    step: (name) => ["brew", "install", name],
    where: () => "with Homebrew",
    advice: (name) => `brew install ${name}`,
  },
  { command: "dnf", manager: "dnf", advice: (name) => `${sudo}dnf install ${name}` },
  { command: "pacman", manager: "pacman", advice: (name) => `${sudo}pacman -S ${name}` },
];

/** Puts each program on this process's PATH, installing it if need be. */
export async function ensurePrograms(programs) {
  for (const program of programs) {
    const folder = join(cacheFolder, "programs", program.commands[0]);
    // Last, so that the other programs of a conda environment hide none of the user's.
    process.env.PATH += delimiter + join(folder, "bin");
    await installUnless(
      () => findOnPath(...program.commands),
      () => install(program, folder),
    );
  }
}

async function install({ commands, packages, without }, folder) {
  const known = INSTALLERS.filter(({ manager }) => packages[manager]);
  const present = known.filter(({ command }) => findOnPath(command));
  for (const { manager, step, where } of present.filter(({ step }) => step)) {
    console.error(`${commands[0]} is missing. Installing it ${where(folder)}.`);
    if ((await succeeds(step(packages[manager], folder))) && findOnPath(...commands)) return;
    rmSync(folder, { recursive: true, force: true });
  }

  const usual = known.filter(({ manager }) => manager === (process.platform === "darwin" ? "brew" : "apt"));
  const best = [...present, ...usual].find(({ advice }) => advice);
  const remedy = best
    ? `Run this, then try again:\n\n  ${best.advice(packages[best.manager])}\n`
    : `It comes from conda-forge (${packages.conda}), which takes micromamba or conda on PATH.`;
  const problem = `${commands[0]} is missing and could not be installed.`;
  if (without) console.error(`${problem} ${without} ${remedy}`);
  else fail(`${problem} ${remedy}`);
}
