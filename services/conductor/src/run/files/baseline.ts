import { type ChecksOutcome, clip, type DocumentKey, type Note, type Outcome, tail } from "@tutti/shared/protocol";
import { tell, wake } from "../agents.ts";
import type { Change } from "../change.ts";
import { finish } from "../finish.ts";
import { whyEnded } from "../wording.ts";
import { type CheckState, commandsOf } from "./checks.ts";

// The baseline is how the checks go on the untouched files.

/** How long the lead waits for the checks on the untouched files before it plans alongside them. */
const PATIENCE_MS = 10_000;

/** A check of the user's that cannot start ends the run before any model is called. */
export function startPreflight(change: Change): void {
  const { state } = change;
  state.gate = {};
  state.baseline = change.send(state.baseline, {
    task: "preflight",
    commands: commandsOf(state),
    base: [],
  });
}

export function scheduleBaseline(change: Change): void {
  const { state } = change;
  if (state.baseline.activity === "busy") return;
  // All of them, in order, since a new one may use what an earlier one builds.
  const commands = commandsOf(state);
  if (state.checks.some(({ before }) => !before))
    state.baseline = change.send(state.baseline, { task: "run", commands, base: [] });
  else state.gate = undefined;
}

export function takeBaseline(change: Change, outcome: Outcome, key: DocumentKey): void {
  const { state } = change;
  if (outcome.kind !== "checks") {
    return finish(change, { code: "crashed", message: `The checks could not be run: ${whyEnded(outcome)}.` });
  }
  const isPreflight = state.gate !== undefined && state.gate.until === undefined;
  const isUsers = (command: string): boolean => state.checks.some((check) => check.command === command && check.byUser);
  const broken = outcome.runs.find(({ command, cannotStart }) => cannotStart && (isPreflight || isUsers(command)));
  if (broken) {
    const message = `\`${clip(broken.command, 200)}\` cannot start: ${tail(broken.output.trim(), 1500)}`;
    return finish(change, { code: "check_cannot_start", message });
  }
  if (isPreflight) {
    state.gate = { until: change.at + PATIENCE_MS };
    return;
  }
  state.gate = undefined;
  noteResults(change, outcome, key);
}

function noteResults(change: Change, outcome: ChecksOutcome, key: DocumentKey): void {
  const { state } = change;
  const results = new Map(outcome.runs.map(({ command, passed }) => [command, { passed, results: key }]));
  const fresh = outcome.runs.filter(({ command }) => !state.checks.find((check) => check.command === command)?.before);
  // One of the lead's that cannot start would only send builders after a fault that is not theirs.
  const starts = ({ command }: CheckState): boolean => !fresh.some((run) => run.command === command && run.cannotStart);
  state.checks = state.checks
    .filter(starts)
    .map((check) => ({ ...check, before: check.before ?? results.get(check.command) }));
  for (const { command, passed, seconds } of fresh)
    change.emit("check.finished", { command, tree: "untouched", passed, seconds });
  const note = { kind: "baseline", results: key, commands: fresh.map(({ command }) => command) } satisfies Note;
  state.lead = tell(state.lead, note);
  const { design } = state;
  if (design?.author.activity === "due") state.design = { ...design, author: wake(design.author, note) };
}
