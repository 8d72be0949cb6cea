import { openBase, type Site } from "@tutti/agent";
import {
  type Charter,
  type CheckRun,
  type ChecksOutcome,
  clip,
  type Errand,
  type MergeOutcome,
  someOf,
} from "@tutti/shared";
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
    start: Tree,
    commands: string[],
    asRun = (command: string): string => command,
  ): Promise<CheckRun[]> {
    const copy = site.copy();
    const runs: CheckRun[] = [];
    let files = start;
    for (const command of commands) {
      site.session.signal.throwIfAborted();
      try {
        const ran = await copy.run(files, asRun(command), {
          signal: site.session.signal,
          keeps: (path) => start.has(path),
        });
        if (errand.task === "run")
          site.workplace.backbone.telemetry.step(errand, {
            kind: "check",
            passed: ran.exitCode === 0,
            seconds: ran.seconds,
          });
        files = files.with(ran.edits);
        const rewritten = someOf(ran.edits.map(({ path }) => path));
        if (rewritten)
          shortcomings.add(`\`${clip(command, 200)}\` rewrote ${rewritten}, which is not part of the change.`);
        for (const shortcoming of ran.shortcomings) shortcomings.add(shortcoming);
        const output = ran.timedOut ? `${ran.output}\n[It ran out of time and was stopped.]` : ran.output;
        const cannotStart = isMissing(command, ran.exitCode, output, site.charter) || undefined;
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
  const merge = withOriginals && merged ? site.documents<MergeOutcome>(merged.outcome) : undefined;
  const again = merge ? await runAll(tree.with(merge.originals), passing) : [];
  const editsJudge = merge?.files.some(({ test }) => test);
  return {
    kind: "checks",
    runs,
    withOriginals: editsJudge ? again : [],
    withoutNewTests: editsJudge ? [] : again,
    shortcomings: [...shortcomings],
  };
}

/** Whether what a check names is not there. When tests may be changed, adding it may be the task. */
function isMissing(command: string, exitCode: number | null, output: string, { changesTests }: Charter): boolean {
  if (exitCode === NOT_FOUND) return /not found/.test(output);
  if (exitCode === 0 || changesTests || output.length > 2000) return false;
  const module = /python[\d.]*: No module named (\S+)/.exec(output)?.[1];
  return module ? command.includes(`-m ${module}`) : /Missing script: |Could not read package\.json/.test(output);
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
