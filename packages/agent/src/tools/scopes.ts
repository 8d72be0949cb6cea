import { InputError, type Plan, type WorkPackage } from "@tutti/contract";
import { normalizePath, pathMatcher, scopeOf, type Workspace } from "@tutti/workspace";

export type Scope = { reads?: string[]; excludes?: string[]; writes?: readonly string[] };

/** What a package may write, it may read. */
export const readScope = ({ reads, excludes, writes = [] }: Scope): ((path: string) => boolean) =>
  scopeOf({ reads: reads?.length ? [...reads, ...writes] : undefined, excludes });

/** Throws an `InputError` at `field` for patterns that cannot be read, or that point outside the workspace. */
export function checkPatterns(patterns: string[] | undefined, field: string): void {
  const outside = patterns?.find((pattern) => normalizePath(pattern) === undefined);
  if (outside !== undefined)
    throw InputError.at(field, `${JSON.stringify(outside)} is not a path from the workspace's root`);
  at(field, () => pathMatcher(patterns ?? []));
}

/** The same for each package of a plan, and for `reads` that would leave a package blind. */
export function checkScopes({ packages }: Plan, workspace: Workspace | undefined, parent = ""): void {
  for (const [place, pkg] of packages.entries()) {
    const field = `${parent}packages[${place}]`;
    for (const list of ["reads", "excludes", "writes"] as const) checkPatterns(pkg[list], `${field}.${list}`);
    const allows = at(field, () => readScope(pkg));
    if (pkg.forEach) checkForEach(pkg, workspace, `${field}.forEach`);
    // What a builder or its dependents will read may not exist yet.
    if (!workspace || !pkg.reads?.length || pkg.writes?.length || pkg.dependsOn?.length) continue;
    const seesSomething = pkg.reads.some((path) => workspace.has(path) && allows(path)) || workspace.paths.some(allows);
    if (!seesSomething) throw InputError.at(`${field}.reads`, "matches no file. Mend it, or leave it out.");
  }
}

function checkForEach(pkg: WorkPackage, workspace: Workspace | undefined, field: string): void {
  checkPatterns([pkg.forEach ?? ""], field);
  if (workspace && !pkg.dependsOn?.length && !workspace.paths.some(isSwept(pkg)))
    throw InputError.at(
      field,
      'matches no file that the package may read. "*" stays in one folder, and "**/*" goes below.',
    );
}

export function isSwept(pkg: WorkPackage): (path: string) => boolean {
  const [matches, allows] = [pathMatcher(pkg.forEach ? [pkg.forEach] : []), readScope(pkg)];
  return (path) => matches(path) && allows(path);
}

function at<Value>(field: string, compile: () => Value): Value {
  try {
    return compile();
  } catch (error) {
    throw error instanceof InputError ? InputError.at(field, error.message) : error;
  }
}
