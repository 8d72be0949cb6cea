import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import type { Env } from "../sandbox.ts";
import { contains, expand, findProgram, realPath, SYSTEM_PATH } from "./paths.ts";

export type Toolchains = {
  /** The commands' PATH. */
  path: string[];
  readable: string[];
  /** Folders at whose top a tool may keep its credentials. */
  prefixes: string[];
  variables: Record<string, string>;
  /** From a path in the commands' HOME to the user's own download cache or choice of versions. */
  links: Record<string, string>;
};

type Manager = {
  variable: string;
  /** Where it is without the variable, from the user's home. */
  usual: string[];
  /** What commands need of it, if not all. */
  parts?: string[];
  /** Where it keeps each version. */
  versions?: string;
};

const MANAGERS: Manager[] = [
  { variable: "NVM_DIR", usual: [".nvm", ".config/nvm"], versions: "versions/node/*" },
  { variable: "FNM_DIR", usual: [".local/share/fnm", ".fnm"], versions: "node-versions/*/installation" },
  { variable: "VOLTA_HOME", usual: [".volta"], versions: "tools/image/node/*" },
  { variable: "ASDF_DIR", usual: [".asdf"], versions: "installs/*/*" },
  { variable: "ASDF_DATA_DIR", usual: [".asdf"], versions: "installs/*/*" },
  { variable: "MISE_DATA_DIR", usual: [".local/share/mise"], versions: "installs/*/*" },
  { variable: "PYENV_ROOT", usual: [".pyenv"], versions: "versions/*" },
  { variable: "RBENV_ROOT", usual: [".rbenv"], versions: "versions/*" },
  { variable: "UV_PYTHON_INSTALL_DIR", usual: [".local/share/uv/python"], versions: "*" },
  { variable: "UV_TOOL_DIR", usual: [".local/share/uv/tools"], versions: "*" },
  {
    variable: "PIPX_HOME",
    usual: [".local/share/pipx", ".local/pipx"],
    parts: ["venvs", "shared"],
    versions: "venvs/*",
  },
  { variable: "RUSTUP_HOME", usual: [".rustup"] },
  { variable: "SDKMAN_DIR", usual: [".sdkman"], parts: ["candidates"], versions: "candidates/*/*" },
];

/** These name one installation each. */
const INSTALLATIONS = ["JAVA_HOME", "GOROOT", "CONDA_PREFIX"];
const VERSION_CHOICES = /^(PYENV_VERSION|RBENV_VERSION|RUSTUP_TOOLCHAIN|(ASDF|MISE)_\w+_VERSION)$/;

/** A link of one of these names is followed to its installation. Other links on PATH may lead anywhere, and are not. */
const PROGRAMS = "node npm pnpm yarn bun deno python python3 uv go cargo java mvn gradle ruby mise".split(" ");

/** A folder with one of these holds an installation and nothing else: conda, Node, a JDK, Go, Maven, Gradle. */
const WHOLE = ["conda-meta", "include/node", "lib/modules", "pkg/tool", "bin/m2.conf", "lib/gradle-launcher*"];
/** A folder with one of these may hold more, as ~/.local and a project that is its own virtual environment do. */
const SHARED = ["pyvenv.cfg", "lib/node_modules", "lib/python3*", "lib/rustlib", "Cellar"];
const SHARED_PARTS = ["pyvenv.cfg", "lib", "lib64", "libexec", "include", "Cellar", "opt", "Homebrew"];
const HOMEBREW_PARTS = ["share", "etc/openssl*", "etc/ca-certificates"];

export function findToolchains(env: Env, home: string): Toolchains {
  const homes = [home, realPath(home) ?? home];
  const isBroad = (folder: string): boolean =>
    homes.some((own) => contains(folder, own) || folder === join(own, ".local")) || dirname(folder) === "/";
  const usable = (folder: string | undefined): folder is string =>
    folder !== undefined && isAbsolute(folder) && existsSync(folder) && !isBroad(folder);

  // By their real names: fnm, sdkman and Nix put links on PATH, and what is in them leads on with `../`.
  const entries = [...(env.PATH ?? "").split(":"), ...SYSTEM_PATH]
    .filter((entry) => isAbsolute(entry) && !/\/node_modules\/(\.bin|.*node-gyp-bin)\/?$/.test(entry))
    .map(realPath)
    .filter((entry): entry is string => usable(entry) || SYSTEM_PATH.includes(entry ?? ""));
  const path = [...new Set(entries)];
  const found: Toolchains = { path, readable: [...path], prefixes: [...path], variables: {}, links: {} };

  for (const { variable, usual, parts = [""], versions } of MANAGERS) {
    const folder = [env[variable], ...usual.map((place) => join(home, place))].find(usable);
    if (!folder) continue;
    found.variables[variable] = folder;
    found.readable.push(...parts.map((part) => join(folder, part)));
    found.prefixes.push(folder, ...(versions ? expand(folder, versions) : []));
  }

  const programs = PROGRAMS.flatMap((name) => realPath(findProgram(name, path) ?? "") ?? []);
  const named = INSTALLATIONS.filter((variable) => usable(env[variable]));
  for (const variable of named) found.variables[variable] = env[variable] as string;
  const folders = [...path, ...programs.map(dirname), ...named.map((variable) => join(env[variable] as string, "bin"))];
  found.readable.push(...programs);
  for (const folder of new Set(folders)) {
    const prefix = folder.match(/^\/opt\/(?!homebrew\/)[^/]+|^\/nix\/store/)?.[0] ?? prefixOf(folder);
    if (!prefix || homes.some((own) => contains(prefix, own)) || dirname(prefix) === "/") continue;
    found.readable.push(...neededOf(prefix, isBroad(prefix)));
    found.prefixes.push(prefix, ...expand(prefix, "envs/*"));
  }

  for (const [name, value] of Object.entries(env)) {
    if (value && VERSION_CHOICES.test(name)) found.variables[name] = value;
  }
  if (path.includes(join(homes[1] as string, ".local/bin"))) found.variables.PYTHONUSERBASE = join(home, ".local");
  found.links = linksInHome(env, home, usable);
  found.readable.push(...Object.values(found.links));
  return found;
}

const prefixOf = (folder: string): string | undefined =>
  /^(s?bin|condabin)$/.test(basename(folder)) ? dirname(folder) : undefined;

function neededOf(prefix: string, isBroad: boolean): string[] {
  const matching = (patterns: string[]): string[] =>
    patterns.flatMap((pattern) => expand(prefix, pattern)).filter((path) => existsSync(path));
  const isAddOn = /^\/(opt\/(?!homebrew$)[^/]+|nix\/store)$/.test(prefix);
  if (!isBroad && (isAddOn || matching(WHOLE).length > 0)) return [prefix];
  if (matching(SHARED).length === 0) return [];
  return matching([...SHARED_PARTS, ...(existsSync(join(prefix, "Cellar")) ? HOMEBREW_PARTS : [])]);
}

function linksInHome(env: Env, home: string, usable: (path: string) => boolean): Record<string, string> {
  const cargo = env.CARGO_HOME || join(home, ".cargo");
  const go = env.GOPATH?.split(":")[0] || join(home, "go");
  const links = {
    ".cargo/registry": join(cargo, "registry"),
    "go/pkg/mod": env.GOMODCACHE || join(go, "pkg/mod"),
    ".m2/repository": join(home, ".m2/repository"),
    ".cache/node/corepack": env.COREPACK_HOME || join(home, ".cache/node/corepack"),
    ".tool-versions": join(home, ".tool-versions"),
  };
  return Object.fromEntries(Object.entries(links).filter(([, target]) => usable(target)));
}
