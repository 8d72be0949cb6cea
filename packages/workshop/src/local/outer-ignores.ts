import { join, relative } from "node:path";
import { foldersOf } from "@tutti/workspace";
import ignore from "ignore";
import type { IsIgnored } from "../copy/survey.ts";
import { textOf } from "./inspect.ts";
import type { Repository } from "./register.ts";

/** The rules of the repository's `info/exclude`, and of the `.gitignore` files above the folder. */
export function outerIgnores({ top, gitFolder }: Repository, folder: string): IsIgnored {
  const inner = relative(top, folder);
  const above = inner ? [top, ...foldersOf(inner).map((parent) => join(top, parent))] : [];
  const layers = [
    { base: top, file: join(gitFolder, "info/exclude") },
    ...above.map((base) => ({ base, file: join(base, ".gitignore") })),
  ]
    .map(({ base, file }) => ({
      prefix: relative(base, folder),
      rules: ignore({ ignorecase: false, allowRelativePaths: true }).add(textOf(file)),
    }))
    // A workspace that is itself ignored would lose every new file.
    .filter(({ prefix, rules }) => !rules.ignores(join(prefix, "any name at all")));
  return (path, isFolder) => layers.some(({ prefix, rules }) => rules.ignores(join(prefix, path, isFolder ? "/" : "")));
}
