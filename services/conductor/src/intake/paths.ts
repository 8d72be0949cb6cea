import { InputError, nearest, type RunRequest } from "@tutti/contract";
import { someOf } from "@tutti/shared";
import { foldersOf, isTest, pathMatcher, type Workspace } from "@tutti/workspace";
import { distance } from "fastest-levenshtein";
import type { RunState } from "../run/state.ts";

/** A path that is not there yet may be protected. One that is a slip for a real path would protect nothing. */
export function checkProtected(protect: string[], { paths }: Workspace): void {
  const unmatched = protect.filter((pattern) => !paths.some(pathMatcher([pattern]))).slice(0, 20);
  const names = unmatched.length > 0 ? [...new Set(paths.flatMap((path) => [...foldersOf(path), path]))] : [];
  for (const pattern of unmatched) {
    const meant = nearest(pattern, names);
    if (!meant || distance(meant.toLowerCase(), pattern.toLowerCase()) > 2) continue;
    throw InputError.at(
      "protect",
      `${JSON.stringify(pattern)} matches no file: did you mean ${JSON.stringify(meant)}?`,
    );
  }
}

export function leftOutOf({ workspace }: RunRequest): RunState["leftOut"] {
  const paths = (workspace && "leftOut" in workspace && workspace.leftOut) || [];
  const isTestCode = (path: string): boolean => isTest(path) && /\.([cm]?[jt]sx?|py|rb|go|rs|java|php|sh)$/.test(path);
  const tests = paths.filter(isTestCode);
  return paths.length > 0
    ? { files: someOf([...new Set([...tests, ...paths])]), hasTest: tests.length > 0 }
    : undefined;
}
