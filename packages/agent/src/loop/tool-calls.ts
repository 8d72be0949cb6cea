import type { GatedCall } from "@tutti/contract";
import { redact } from "@tutti/shared";
import { clip, type Decision } from "@tutti/shared/protocol";
import { newSuspects } from "../challenge/injection.ts";
import { outputName } from "../context/gaps.ts";
import { storeOutput } from "../context/history.ts";
import type { Workbench } from "../host/workbench.ts";
import { runCommand } from "../tools/run-command.ts";
import { refusal, type Submission, type Tool, type ToolOutput } from "../tools/tool.ts";
import { Approvals } from "./approvals.ts";
import { OUTCOME_UNKNOWN } from "./conversation.ts";
import { type Call, callsOf, type Entry, type Reply, type Result } from "./journal.ts";
import type { Progress } from "./progress.ts";

/** `decisions` are there once the turn has waited for a person. */
export type Turn = { number: number; reply: Reply; tools: Tool[]; progress: Progress; decisions?: Decision[] };
/** If any calls are `gated`, the turn stopped at the first of them. */
export type CallsMade = { submissions: Submission[]; looping: boolean; gated?: GatedCall[] };

const MOST_CALLS = 40;
const MOST_OUTPUT_CHARS = 160_000;

const TOO_EARLY = refusal("", "This call was not run: first see what came of the calls that waited for approval.");

function cutOff({ name }: Call): ToolOutput {
  const advice =
    name === runCommand.spec.name
      ? "Whatever it did to files is lost. Your earlier edits are all there."
      : "It may have taken effect. Do not simply repeat it.";
  return refusal("", `${OUTCOME_UNKNOWN} ${advice}`);
}

/** Runs a reply's calls in order. Those that have a result among the entries `since` the reply are not run again. */
export async function runCalls(bench: Workbench, turn: Turn, since: readonly Entry[]): Promise<CallsMade> {
  const made: CallsMade = { submissions: [], looping: false };
  const calls = callsOf(turn.reply);
  const done = since.filter((entry) => entry.kind === "result");
  const wasCutOff = since.findLast(({ kind }) => kind === "started" || kind === "result")?.kind === "started";
  const approvals = new Approvals(bench, turn.number, turn.tools, turn.decisions);
  let outputChars = 0;
  for (const [position, call] of calls.entries()) {
    const journalled = done[position];
    outputChars += journalled?.data?.length ?? 0;
    // Handing something in has no effect of its own, so it is simply read again.
    if (journalled && journalled.outcome !== "submitted") continue;

    const isFull = position >= MOST_CALLS || outputChars > MOST_OUTPUT_CHARS;
    const notRun =
      wasCutOff && position === done.length ? cutOff(call) : whyNotRun(call, turn, made.submissions, isFull);
    if (!notRun && approvals.toAsk(call, position)) {
      const open = [...calls.entries()]
        .slice(position, MOST_CALLS)
        .filter(([, each]) => !whyNotRun(each, turn, [], false));
      return { ...made, gated: open.flatMap(([place, each]) => approvals.toAsk(each, place) ?? []) };
    }
    let output = notRun ?? approvals.refusalOf(call, position) ?? (await runCall(bench, call, turn.tools));
    if (output.kind === "submission" && turn.decisions) output = TOO_EARLY;
    if (output.kind === "submission") made.submissions.push(output.submission);
    if (journalled) continue;

    const result = await resultOf(bench, call, output);
    bench.files.apply(result.edits);
    if (result.ran) result.ran.tree = bench.files.tree?.id;
    const { warning, looping } = turn.progress.note(call.input, result, turn.number);
    made.looping ||= looping === true;
    outputChars += result.data?.length ?? 0;
    recordResult(bench, { ...result, warning }, output);
  }
  return made;
}

function recordResult(bench: Workbench, result: Result, output: ToolOutput): void {
  const { session } = bench;
  const suspects = newSuspects(bench, result, output.kind === "submission" ? output.submission : undefined);
  bench.record(suspects.length > 0 ? { ...result, suspects } : result);
  for (const source of suspects) session.emit({ type: "injection.suspected", data: { ...session.identity, source } });
  if (output.kind === "submission") return;
  const ok = output.kind === "output" && result.ran?.passed !== false;
  session.emit({ type: "tool.finished", data: { ...session.identity, tool: result.tool, target: result.target, ok } });
}

function whyNotRun(call: Call, { reply }: Turn, [first]: Submission[], isFull: boolean): ToolOutput | undefined {
  const broken = reply.reply.brokenCalls?.[call.id];
  if (broken) {
    const advice = reply.reply.finish === "length" ? "Make it again, and keep it shorter." : "Make it again.";
    return { kind: "refusal", target: "", malformed: true, reason: `This call was not run: ${broken} ${advice}` };
  }
  if (first && !(first.kind === "follow_up" && call.name === "follow_up")) {
    return { kind: "refusal", target: "", reason: "This call was not run: you had already ended your turn." };
  }
  if (isFull) return { kind: "refusal", target: "", reason: "This call was not run: that is enough for one turn." };
  return undefined;
}

/** The role's limits hold here: a tool that is not on its list is not run, whatever the model asks. */
async function runCall(bench: Workbench, { name, input }: Call, tools: Tool[]): Promise<ToolOutput> {
  const { session, waiting } = bench;
  session.signal.throwIfAborted();
  const tool = tools.find(({ spec }) => spec.name === name);
  if (!tool) {
    const reason = `You have no such tool. Yours are ${tools.map(({ spec }) => spec.name).join(", ")}.`;
    return { kind: "refusal", target: "", reason };
  }
  const beforeSideEffect = (): Promise<void> => {
    waiting.throwIfAborted();
    bench.record({ kind: "started" });
    return session.flush();
  };
  const output = await tool.call(input, { ...bench, signal: session.signal, beforeSideEffect });
  // What a tool says when it is cut off is not its result.
  session.signal.throwIfAborted();
  return output;
}

async function resultOf(bench: Workbench, { name }: Call, output: ToolOutput): Promise<Result> {
  const tool = clip(name, 100);
  if (output.kind === "submission") return { kind: "result", tool, target: "", outcome: "submitted" };
  const target = clip(redact(output.target), 500);
  if (output.kind === "output") {
    const { whole, isRecalled, ...shown } = output;
    const result: Result = { ...shown, kind: "result", tool, target, outcome: isRecalled ? "recalled" : "ok" };
    const stored = whole && (await storeOutput(bench, redact(whole)));
    if (!stored) return result;
    const where = `The full output is in the file "${outputName(bench.journal.length)}".`;
    return { ...result, stored, remark: `${result.remark ?? ""} ${where}`.trim() };
  }
  const { reason, malformed, absent, ...shown } = output;
  return {
    ...shown,
    kind: "result",
    tool,
    target,
    outcome: malformed ? "malformed" : absent ? "absent" : "refused",
    remark: reason,
  };
}
