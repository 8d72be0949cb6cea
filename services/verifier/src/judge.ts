import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Edit, FileRef } from "@tutti/contract";
import { isTest, type Tree } from "@tutti/workspace";
import { programsRunBy } from "./programs.ts";

// The judge is whatever decides if the checks pass, other than the code under test.

const CONFIGURATION = [
  /^(jest|vitest|vite|babel|eslint|playwright|cypress|karma|ava|wdio|mocha|stryker)\.(config|conf|workspace|setup)\./,
  /^(\.mocharc|\.babelrc|\.eslintrc|\.eslintignore|\.nycrc|\.c8rc|\.swcrc|\.taprc|\.yarnrc|setupTests\.|biome\.json|tsconfig.*\.json$)/,
  /^(\.npmrc|\.pnpmfile\.cjs|pnpm-workspace\.yaml|bunfig\.toml|deno\.jsonc?|node\.config\.json|turbo\.json|nx\.json)$/,
  /^(conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|setup\.cfg|pyproject\.toml|\.coveragerc|\.flake8|\.?mypy\.ini|\.?ruff\.toml)$/,
  /^((site|user)customize\.py|.*\.pth)$/,
  /^(GNUmakefile|[Mm]akefile|.*\.mk|[Jj]ustfile|Taskfile\.ya?ml|CMakeLists\.txt|Rakefile|\.rspec|phpunit\.xml.*|\.golangci\..*)$/,
  /^(Cargo\.toml|build\.rs|pom\.xml|(build|settings)\.gradle(\.kts)?|gradlew|mvnw)$/,
];
const TOOL_FOLDER = /(^|\/)(node_modules|\.venv|venv|site-packages|\.cargo|\.mvn)\//;

/** The parts of a package.json that the checks read. The rest, such as its dependencies and exports, is the code's. */
const PACKAGE_FIELDS = [
  "scripts",
  "workspaces",
  "config",
  "jest",
  "mocha",
  "ava",
  "tap",
  "c8",
  "nyc",
  "babel",
  "eslintConfig",
];

const isConfiguration = (path: string): boolean =>
  TOOL_FOLDER.test(path) || CONFIGURATION.some((name) => name.test(posix.basename(path)));

/**
 * `judge` puts back each existing test and all configuration that the merged tree changed, and removes added
 * configuration. `newTests` removes added tests, which can rig the others, unless a check names them.
 */
export async function editsThatRestore(
  untouched: Tree,
  merged: Tree,
  checks: string[],
): Promise<{ judge: Edit[]; newTests: Edit[] }> {
  const { scripts, modules, lines } = await programsRunBy(checks, untouched);
  // A new pytest.py would be run in place of the real one.
  const shadowsModule = (path: string): boolean =>
    modules.some((name) => path === `${name}.py` || path.startsWith(`${name}/`));
  const isNewShadow = (path: string): boolean => shadowsModule(path) && !untouched.paths.some(shadowsModule);
  const restoring: Edit[] = [];
  for (const { path, before, after } of merged.edits) {
    const judges = isConfiguration(path) || (before ? isTest(path) || scripts.has(path) : isNewShadow(path));
    const original =
      posix.basename(path) === "package.json" && after
        ? await withOriginalFields(merged, before, after)
        : judges
          ? before
          : undefined;
    if (original !== undefined) restoring.push({ path, before: after, after: original });
  }
  // A test that has become a folder, or the reverse, must give way to the original.
  const inTheWay = restoring.flatMap(({ path, after }) => (after ? merged.inTheWayOf(path) : []));
  const removal = (path: string): Edit => ({ path, before: merged.fileOf(path) ?? null, after: null });
  const judge = [...inTheWay.map(removal), ...restoring];
  const isNewTest = ({ path, before }: Edit): boolean =>
    !before && isTest(path) && !judge.some((edit) => edit.path === path) && !lines.some((line) => line.includes(path));
  const added = merged.edits.filter(isNewTest);
  return {
    judge,
    newTests: added.length > 0 && untouched.paths.some(isTest) ? added.map(({ path }) => removal(path)) : [],
  };
}

/** Undefined if no field that the checks read has changed. */
async function withOriginalFields(
  tree: Tree,
  before: FileRef | null,
  after: FileRef,
): Promise<FileRef | null | undefined> {
  try {
    const [current, old = {}] = (await tree.readBytes(before ? [after, before] : [after])).map((bytes) =>
      JSON.parse(new TextDecoder().decode(bytes)),
    );
    const changed = PACKAGE_FIELDS.filter((field) => !isDeepStrictEqual(old[field], current[field]));
    if (changed.length === 0) return undefined;
    for (const field of changed) current[field] = old[field];
    return await tree.store(Buffer.from(JSON.stringify(current, null, 2)));
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof TypeError) return before;
    throw error;
  }
}
