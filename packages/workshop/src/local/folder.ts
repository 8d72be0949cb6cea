import { type Dirent, existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, relative } from "node:path";
import { contains, type Mount } from "@tutti/sandbox";
import { pacer, type Tree } from "@tutti/workspace";
import type { Place } from "../copy/booth.ts";
import type { IsIgnored } from "../copy/survey.ts";
import { statsOf } from "../disk/walk.ts";
import { dependencyKind, isDependency, isNodeModules, type Supply } from "../supplies/supply.ts";
import type { Tools } from "../tools.ts";
import { foldersIn } from "../trees.ts";
import { objectMounts } from "./history.ts";
import { entriesOf, interpreterOf, linksLeaving, secretsOf } from "./inspect.ts";
import { outerIgnores } from "./outer-ignores.ts";
import { type Repository, registrationOf } from "./register.ts";

/** What commands get of the user's own folder. It is only ever read. */
export type LocalFolder = {
  folder: string;
  place: Place;
  repository: Repository | undefined;
  supplies: Supply[];
  /** Paths inside supplies that commands must not see. */
  secrets: string[];
  /** Outside the folder: the interpreters of virtual environments, and git's objects. */
  interpreters: Mount[];
  objects: Mount[];
  /** By the repository's rules that are not in the snapshot. */
  ignores: IsIgnored;
  shortcomings: string[];
};

/** Ignored files that tests import. Other build output may hold secrets, and would hide edits of its sources. */
const COMPILED = /\.(so|dylib|node)$|_pb2(_grpc)?\.pyi?$/;
const INSTALLED =
  /(^|\/)(_version\.py|[^/]+\.egg-info|\.pnp\.(cjs|loader\.mjs|data\.json)|\.yarn\/install-state\.gz|vendor\/autoload\.php)$/;
/** Ignored folders that hold dependencies one level down. */
const HOLDERS = /(^|\/)(\.yarn|\.venvs|\.direnv|\.?envs|\.pixi|\.pixi\/envs)$/;

export async function findLocalFolder(
  { yard, sandbox, tenant }: Tools,
  snapshot: Tree,
): Promise<LocalFolder | undefined> {
  const registration = await registrationOf(yard.home, snapshot.snapshot, tenant);
  if (!registration || !statsOf(registration.folder)?.isDirectory()) return undefined;
  const { folder } = registration;
  // A repository of the whole home folder keeps dotfiles, and is not the project's.
  const isProject = (top: string): boolean => contains(top, folder) && !contains(top, homedir());
  const repository =
    registration.repository && isProject(registration.repository.top) ? registration.repository : undefined;

  const above: string[] = [];
  for (let parent = dirname(folder); isProject(parent); parent = dirname(parent)) {
    if (repository ? contains(repository.top, parent) : existsSync(join(parent, "package.json"))) above.push(parent);
  }
  const root = above.at(-1) ?? folder;
  const hoisted = above.flatMap((parent) =>
    entriesOf(parent).flatMap((entry) => dependencyAt(folder, relative(folder, join(parent, entry.name)), entry) ?? []),
  );
  const supplies = [
    ...(await suppliesIn(folder, snapshot)),
    ...hoisted.filter(({ path, from, kind }) => (kind === "python" || isNodeModules(path)) && !contains(from, folder)),
  ];

  const dependencies = supplies.filter(isDependency);
  const pythons = supplies.filter(({ kind }) => kind === "python").map(({ from }) => from);
  // The scripts of an environment that the folder only links to name its real place.
  const forPython = new Set([...pythons.flatMap(interpreterOf), ...pythons.filter((from) => !contains(root, from))]);
  const unmovable = sandbox.canMount ? [] : supplies.filter(({ path }) => snapshot.has(`${path}/pyvenv.cfg`));
  return {
    folder,
    place: { root, inner: relative(root, folder) },
    repository,
    supplies,
    secrets: dependencies.flatMap(secretsOf).filter((path) => !snapshot.has(path)),
    interpreters: [...forPython].map((from): Mount => ({ kind: "read-only", from })),
    objects: repository ? objectMounts(repository, sandbox.canMount) : [],
    ignores: repository ? outerIgnores(repository, folder) : () => false,
    shortcomings: [
      ...linksLeaving(folder, dependencies),
      ...unmovable.map(
        ({ path }) =>
          `${path} is part of the snapshot, so its scripts and editable installs still lead to your own folder. Add it to .gitignore.`,
      ),
    ],
  };
}

/** Looks only in the snapshot's own folders, so the work does not grow with what is installed. */
async function suppliesIn(folder: string, snapshot: Tree): Promise<Supply[]> {
  const folders = foldersIn(snapshot);
  const supplies: Supply[] = [];
  const pace = pacer();
  async function look(prefix: string): Promise<void> {
    for (const entry of entriesOf(join(folder, prefix))) {
      const path = prefix + entry.name;
      if (snapshot.has(path)) continue;
      // These are installed even if the snapshot holds a part of them, or all.
      const isTracked = folders.has(path) && !isNodeModules(path) && !snapshot.has(`${path}/pyvenv.cfg`);
      const supply = !isTracked && (dependencyAt(folder, path, entry) ?? builtAt(folder, path, entry));
      if (supply) supplies.push(supply);
      else if (entry.isDirectory() && (isTracked || HOLDERS.test(path))) await look(`${path}/`);
    }
    await pace();
  }
  await look("");
  return supplies;
}

function dependencyAt(folder: string, path: string, entry: Dirent): Supply | undefined {
  const location = join(folder, path);
  if (entry.isFile() || !existsSync(`${location}/`)) return undefined;
  const from = realpathSync(location);
  // A link counts only if what it leads to holds dependencies by its own name or marks.
  const kind = dependencyKind(entry.isDirectory() ? path : basename(from), from);
  return kind && { path, from, kind };
}

function builtAt(folder: string, path: string, entry: Dirent): Supply | undefined {
  const kind = entry.isFile() && COMPILED.test(path) ? "compiled" : INSTALLED.test(path) ? "other" : undefined;
  return kind && { path, from: join(folder, path), kind };
}
