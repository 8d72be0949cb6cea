import { type Dirent, existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { contains } from "@tutti/sandbox";
import { isSecretName } from "@tutti/workspace";
import { isNodeModules, type Supply } from "../supplies/supply.ts";

/** An installer's settings, which may hold a registry's password. */
const INSTALLER_SETTINGS = /^(pip\.conf|uv\.toml|\.npmrc|\.pypirc|\.condarc|auth\.json|\.git)$/;

/** The user may be at work in the folder, so what is gone or closed counts as empty. */
export function entriesOf(location: string): Dirent[] {
  try {
    return readdirSync(location, { withFileTypes: true });
  } catch {
    return [];
  }
}

export const textOf = (location: string): string => (existsSync(location) ? readFileSync(location, "utf8") : "");

/** People keep these at the top of a dependency folder. What lies deeper is the packages' own. */
export const secretsOf = ({ path, from }: Supply): string[] =>
  entriesOf(from)
    .filter(({ name }) => isSecretName(name) || INSTALLER_SETTINGS.test(name))
    .map(({ name }) => `${path}/${name}`);

/** The folders of the Python that a virtual environment is based on, under its real name and the one that it uses. */
export function interpreterOf(environment: string): string[] {
  const python = join(environment, "bin/python");
  if (!existsSync(python)) return [];
  const named = /^home *= *(.+?)\s*$/m.exec(textOf(join(environment, "pyvenv.cfg")))?.[1];
  const hasLibrary = (prefix: string): boolean =>
    entriesOf(join(prefix, "lib")).some(({ name }) => existsSync(join(prefix, "lib", name, "os.py")));
  return [dirname(realpathSync(python)), ...(named ? [named] : [])]
    .map((programs) => dirname(programs))
    .filter((prefix) => !["/", "/usr", "/usr/local", environment].includes(prefix) && hasLibrary(prefix))
    .flatMap((prefix) => ["bin", "lib", "include"].map((name) => join(prefix, name)))
    .filter((location) => existsSync(location));
}

/** Says which packages are links to sources that are no part of the workspace, and so are missing in a copy. */
export function linksLeaving(folder: string, dependencies: Supply[]): string[] {
  const given = [folder, ...dependencies.map(({ from }) => from)];
  const linksIn = (location: string): string[] =>
    entriesOf(location).flatMap((entry) => {
      const inner = join(location, entry.name);
      return entry.isSymbolicLink() ? [inner] : entry.name.startsWith("@") ? linksIn(inner) : [];
    });
  const names = dependencies
    .flatMap(({ path, from }) => (isNodeModules(path) ? linksIn(from) : []))
    .filter((link) => existsSync(link) && !given.some((place) => contains(place, realpathSync(link))))
    .map((link) => basename(link));
  if (names.length === 0) return [];
  const some = [...new Set(names)].slice(0, 5).join(", ");
  return [
    `Packages that link to folders outside the workspace are missing in commands (${some}). If tests need them, run from a folder that holds them too.`,
  ];
}
