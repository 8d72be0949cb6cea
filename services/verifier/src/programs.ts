import { posix } from "node:path";
import { normalizePath, type Workspace } from "@tutti/workspace";
import { parse } from "shell-quote";

/** For each interpreter, the options with which it does not run the file that follows. */
const INTERPRETERS: [program: RegExp, runsNoFile: RegExp][] = [
  [/^(node|tsx|ts-node|bun|deno)$/, /^(-e|-p|-c|--eval|--print|--check)$/],
  [/^python[\d.]*$/, /^-[cm]$/],
  [/^(ruby|perl|php)$/, /^-[celr]$/],
  [/^((ba|z|da)?sh|source|\.)$/, /^-\w*[cn]$/],
];
/** These run whatever follows them and their own options. */
const WRAPPER =
  /^(env|exec|time|timeout|nice|nohup|xvfb-run|npx|bunx|uv|poetry|pipenv|bundle|run|cross-env|c8|nyc|\w+=.*|-.*|\d[\d.]*[smh]?|[!{]|then|do|if)$/;
const PRELOAD = /^(-r|--require|--import|--loader)$/;
const PACKAGE_MANAGER = /^(npm|pnpm|yarn|bun)$/;

/** `lines` are the checks and the package scripts that they lead to. */
export type Programs = { scripts: Set<string>; modules: string[]; lines: string[] };

/** The project's own files that the checks run as programs, and the Python modules that they run by name. */
export async function programsRunBy(checks: string[], workspace: Workspace): Promise<Programs> {
  const found: Programs = { scripts: new Set(), modules: [], lines: [] };
  const followed = new Set<string>();

  async function follow(commandLine: string, startIn: string): Promise<void> {
    if (followed.has(`${startIn}\0${commandLine}`)) return;
    followed.add(`${startIn}\0${commandLine}`);
    found.lines.push(commandLine);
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

      const inlineAt = /sh$/.test(program) ? args.findIndex((arg) => /^-\w*c$/.test(arg)) : -1;
      if (inlineAt >= 0) await follow(args[inlineAt + 1] ?? "", folder);
      const fileOf = (word: string): string | undefined => {
        const path = normalizePath(posix.join(folder, word));
        return path && workspace.has(path) ? path : undefined;
      };
      for (const script of filesRun(program, args, fileOf)) found.scripts.add(script);
    }
  }

  for (const check of checks) await follow(check, "");
  return found;
}

/** The program itself, or else its preloads and its script. What follows the script is input, and may be the code under test. */
function filesRun(program: string, args: string[], fileOf: (word: string) => string | undefined): string[] {
  const [, runsNoFile] = INTERPRETERS.find(([name]) => name.test(posix.basename(program))) ?? [];
  if (!runsNoFile) return [fileOf(program) ?? []].flat();
  const files: string[] = [];
  for (const [place, arg] of args.entries()) {
    if (runsNoFile.test(arg)) break;
    const file = fileOf(arg.replace(/^--\w+=/, ""));
    if (file) files.push(file);
    if (file && !arg.startsWith("-") && !PRELOAD.test(args[place - 1] ?? "")) break;
  }
  return files;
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
