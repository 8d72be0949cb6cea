import { existsSync, readFileSync } from "node:fs";
import type { Sandbox } from "@tutti/sandbox";
import type { Tree } from "@tutti/workspace";
import { parentOf } from "../disk/files.ts";
import { keyOf } from "../home/cache.ts";
import { foldersIn } from "../trees.ts";

/** What `setup` was seen to use of its tree. Its products suit any tree with the same digest. */
export type Inputs = { read: string[]; listed: string[]; digest: string };

const MANIFESTS = [
  /package\.json|npm-shrinkwrap\.json|pnpm-workspace\.yaml|\.npmrc|\.yarnrc(\.yml)?|\.nvmrc|deno\.jsonc?|bun\.lockb/,
  /pyproject\.toml|setup\.(py|cfg)|Pipfile|[^/]*(requirements|constraints)[^/]*\.(txt|in)|environment\.ya?ml|\.python-version/,
  /Cargo\.toml|go\.(mod|sum|work)|Gemfile|[^/]+\.gemspec|composer\.json|mix\.exs|pubspec\.yaml|Package\.swift/,
  /pom\.xml|[^/]+\.gradle(\.kts)?|[^/]+\.[cf]sproj|[^/]+[.-]lock(\.json|\.yaml)?/,
];
const MANIFEST = new RegExp(`(^|/)(${MANIFESTS.map(({ source }) => source).join("|")})$`);

export const manifestsOf = (tree: Tree): string =>
  keyOf(
    filesOf(
      tree,
      tree.paths.filter((path) => MANIFEST.test(path)),
    ),
  );

/** Installed packages hold code that was compiled for one system and one version of Node. */
export function platformOf({ kind }: Sandbox): unknown {
  const system = existsSync("/etc/os-release") ? readFileSync("/etc/os-release", "utf8") : "";
  return [kind, process.platform, process.arch, process.versions.modules, system];
}

export function digestOf(tree: Tree, { read, listed }: Omit<Inputs, "digest">): string {
  const folders = new Set(listed);
  const entries = [...tree.paths, ...foldersIn(tree)].filter((path) => folders.has(parentOf(path)));
  return keyOf(filesOf(tree, read), entries.sort());
}

export const isSatisfied = (inputs: Inputs, tree: Tree): boolean => digestOf(tree, inputs) === inputs.digest;

const filesOf = (tree: Tree, paths: string[]): unknown =>
  paths.map((path) => [path, tree.fileOf(path)?.hash, tree.fileOf(path)?.mode]);
