import { openBase, type Site } from "@tutti/agent";
import type { CheckRun, ChecksOutcome, Errand, MergeOutcome } from "@tutti/shared";
import { CannotRun } from "@tutti/workshop";
import type { Tree } from "@tutti/workspace";

const NOT_FOUND = 127;

/**
 * Runs the checks in order on one throwaway copy, so that one may use what another built. For that reason none is
 * journalled: after a crash they all start again, which repeats nothing that anyone can see.
 */
export async function runChecks(site: Site, errand: Errand): Promise<ChecksOutcome> {
  const { tree } = await openBase(site, errand);
  const shortcomings = new Set<string>();

  async function runAll(
    files: Tree,
    commands: string[],
    asRun = (command: string): string => command,
  ): Promise<CheckRun[]> {
    const copy = site.copy();
    const runs: CheckRun[] = [];
    for (const command of commands) {
      site.waiting.throwIfAborted();
      try {
        const ran = await copy.run(files, asRun(command), { signal: site.session.signal, keeps: () => false });
        for (const shortcoming of ran.shortcomings) shortcomings.add(shortcoming);
        const output = ran.timedOut ? `${ran.output}\n[It ran out of time and was stopped.]` : ran.output;
        const cannotStart = (ran.exitCode === NOT_FOUND && /not found/.test(output)) || undefined;
        runs.push({ command, passed: ran.exitCode === 0, seconds: ran.seconds, output, cannotStart });
      } catch (error) {
        if (!(error instanceof CannotRun)) throw error;
        runs.push({ command, passed: false, seconds: 0, output: error.message, cannotStart: true });
      }
    }
    return runs;
  }

  const { task, commands, base, withOriginals } = errand;
  const [merged] = base;
  const runs = await (task === "preflight"
    ? runAll(tree, commands.length > 0 ? commands : [site.charter.setup ?? ""], probeFor(commands))
    : runAll(tree, commands));
  const passing = runs.filter(({ passed }) => passed).map(({ command }) => command);
  const restored =
    withOriginals && merged ? tree.with(site.documents<MergeOutcome>(merged.outcome).originals) : undefined;
  return {
    kind: "checks",
    runs,
    withOriginals: restored ? await runAll(restored, passing) : [],
    shortcomings: [...shortcomings],
  };
}

/**
 * A command that only sees whether a check's first program exists. A program at a path may be what an earlier check
 * builds, so only the first check is held to that. With no check, merely running anything tries the setup.
 */
const probeFor =
  (commands: string[]) =>
  (command: string): string => {
    const program = /^\s*(?:\w+=[\w./:-]*\s+)*([\w./+][\w./+-]*)(?:\s|$)/.exec(command)?.[1];
    const isProbed =
      program &&
      commands.includes(command) &&
      !/\bPATH=/.test(command) &&
      (command === commands[0] || !program.includes("/"));
    return isProbed
      ? `command -v ${program} >/dev/null || { echo "${program}: command not found"; exit ${NOT_FOUND}; }`
      : "true";
  };
