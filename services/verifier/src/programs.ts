import { posix } from "node:path";
import { normalizePath, type Workspace } from "@tutti/workspace";
import { parse } from "shell-quote";

const INTERPRETER = /^(node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl|php|(ba|z|da)?sh|source|\.)$/;
/** These run whatever follows them. */
const WRAPPER = /^(env|exec|time|npx|bunx|uv|poetry|pipenv|bundle|run|cross-env|c8|nyc|\w+=.*)$/;
const PACKAGE_MANAGER = /^(npm|pnpm|yarn|bun)$/;
/** With these, the file that follows is examined and not run. */
const ONLY_EXAMINES = /^(--check|-n|-l)$/;
const INLINE_CODE = /^(-e|-p|-c|--eval|--print)$/;

export type Programs = { scripts: Set<string>; modules: string[] };

/** The project's own files that the checks run as programs, and the Python modules that they run by name. */
export async function programsRunBy(checks: string[], workspace: Workspace): Promise<Programs> {
  const found: Programs = { scripts: new Set(), modules: [] };
  const followed = new Set<string>();

  async function follow(commandLine: string, startIn: string): Promise<void> {
    if (followed.has(`${startIn}\0${commandLine}`)) return;
    followed.add(`${startIn}\0${commandLine}`);
    let folder = startIn;
    for (const words of simpleCommands(commandLine)) {
      const [program = "", ...args] = words.slice(
        Math.max(
          0,
          words.findIndex((word) => !WRAPPER.test(word)),
        ),
      );
      if (program === "cd") folder = posix.join(folder, args[0] ?? "");
      if (PACKAGE_MANAGER.test(program))
        for (const script of await packageScripts(workspace, folder, args)) await follow(script, folder);
      if (args.includes("-m")) found.modules.push(args[args.indexOf("-m") + 1] ?? "");

      const isShell = /sh$/.test(program) && args[0] === "-c";
      if (isShell) await follow(args[1] ?? "", folder);
      const interprets =
        INTERPRETER.test(posix.basename(program)) &&
        !args.some((arg) => arg === "-m" || ONLY_EXAMINES.test(arg) || INLINE_CODE.test(arg));
      const files = (interprets ? [program, ...args] : [program]).flatMap(
        (word) => normalizePath(posix.join(folder, word)) ?? [],
      );
      // What follows the script is its input, which may well be the code under test.
      const script = files.find((path) => workspace.has(path));
      if (script) found.scripts.add(script);
    }
  }

  for (const check of checks) await follow(check, "");
  return found;
}

function simpleCommands(commandLine: string): string[][] {
  const commands: string[][] = [[]];
  try {
    for (const word of parse(commandLine.replaceAll("\n", ";"))) {
      if (typeof word === "string") commands.at(-1)?.push(word);
      else if ("op" in word && word.op !== "glob") commands.push([]);
    }
  } catch {
    // What the parser cannot read still has its tests and configuration guarded by their names.
  }
  return commands;
}

async function packageScripts(workspace: Workspace, folder: string, args: string[]): Promise<string[]> {
  const manifest = await workspace.readText(normalizePath(posix.join(folder, "package.json")) ?? "");
  try {
    const { scripts } = manifest?.kind === "text" ? JSON.parse(manifest.text) : {};
    const names = args
      .flatMap((arg) => (arg === "t" ? "test" : arg))
      .flatMap((name) => [`pre${name}`, name, `post${name}`]);
    return names.map((name) => scripts?.[name]).filter((script) => typeof script === "string");
  } catch {
    return [];
  }
}
