import { InputError } from "@tutti/contract";
import { expandBraces, globMatcher } from "./glob.ts";
import { normalizePath, quoted } from "./names.ts";

/** Each wildcard may scan each path once, so their number bounds the work. Plain paths and folders are free. */
const MOST_WILDCARDS = 100;
const MOST_GLOB_CHARS = 512;

/**
 * Each pattern is a path, a folder or a glob (`*`, `**`, `?`, `[a-z]`, `{a,b}`), from the workspace's root.
 * A pattern that names a folder covers all that is in it. Throws an `InputError` for globs past the limits above.
 */
export function pathMatcher(patterns: readonly string[]): (path: string) => boolean {
  const inside = patterns.flatMap((pattern) => normalizePath(pattern) ?? []);
  if (inside.includes("")) return () => true;
  const literals = new Set(inside);
  const globs = compileGlobs([...literals].filter((pattern) => /[*?[{]/.test(pattern)));
  return (path) => isUnder(literals, path) || globs.some((glob) => glob(path));
}

/** Whether an agent may see a path. No `reads`, or an empty list, means everything. */
export function scopeOf(scope: { reads?: readonly string[]; excludes?: readonly string[] }): (path: string) => boolean {
  const isRead = pathMatcher(scope.reads?.length ? scope.reads : [""]);
  // "/secrets" is how a .gitignore says it. Dropping that as an absolute path would widen the scope.
  const isExcluded = pathMatcher((scope.excludes ?? []).map((pattern) => pattern.replace(/^\/+/, "")));
  return (path) => isRead(path) && !isExcluded(path);
}

function isUnder(literals: Set<string>, path: string): boolean {
  for (let end = path.length; end > 0; end = path.lastIndexOf("/", end - 1)) {
    if (literals.has(path.slice(0, end))) return true;
  }
  return false;
}

function compileGlobs(patterns: string[]): ((path: string) => boolean)[] {
  const globs: string[] = [];
  let room = MOST_WILDCARDS;
  for (const pattern of patterns) {
    const expanded = pattern.length > MOST_GLOB_CHARS ? undefined : expandBraces(pattern, room);
    for (const glob of expanded ?? []) room -= glob.match(/\*+|[?[]/g)?.length ?? 1;
    if (!expanded || room < 0) {
      const limits = `${MOST_GLOB_CHARS} characters each and ${MOST_WILDCARDS} wildcards in all, once braces are expanded`;
      throw InputError.at(quoted(pattern), `takes the globs past their limit of ${limits}`, "invalid_glob");
    }
    globs.push(...expanded);
  }
  return globs.filter(Boolean).map(globMatcher);
}
