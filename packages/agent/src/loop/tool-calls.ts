import { redact } from "@tutti/shared";
import { clip } from "@tutti/shared/protocol";
import { newSuspects } from "../challenge/injection.ts";
import { outputName } from "../context/gaps.ts";
import { storeOutput } from "../context/history.ts";
import type { Workbench } from "../host/workbench.ts";
import { refusal, type Submission, type Tool, type ToolOutput } from "../tools/tool.ts";
import { OUTCOME_UNKNOWN } from "./conversation.ts";
import { type Call, callsOf, type Reply, type Result } from "./journal.ts";
import type { Progress } from "./progress.ts";

export type Turn = { number: number; reply: Reply; tools: Tool[]; progress: Progress };
export type CallsMade = { submissions: Submission[]; looping: boolean };

const MOST_CALLS = 40;
const MOST_OUTPUT_CHARS = 160_000;

const CUT_OFF = refusal("", `${OUTCOME_UNKNOWN} Whatever it did to files is lost. Your earlier edits are all there.`);

/** Runs a reply's calls in order. Those that already have a result in the journal, `done`, are not run again. */
export async function runCalls(bench: Workbench, turn: Turn, done: readonly Result[]): Promise<CallsMade> {
  const made: CallsMade = { submissions: [], looping: false };
  let outputChars = 0;
  for (const [position, call] of callsOf(turn.reply).entries()) {
    const journalled = done[position];
    outputChars += journalled?.data?.length ?? 0;
    // Handing something in has no effect of its own, so it is simply read again.
    if (journalled && journalled.outcome !== "submitted") continue;

    const isFull = position >= MOST_CALLS || outputChars > MOST_OUTPUT_CHARS;
    const wasCutOff = !journalled && bench.journal.at(-1)?.kind === "started";
    const output =
      (wasCutOff ? CUT_OFF : undefined) ??
      whyNotRun(call, turn, made.submissions, isFull) ??
      (await runCall(bench, call, turn.tools));
    if (output.kind === "submission") made.submissions.push(output.submission);
    if (journalled) continue;

    const result = await resultOf(bench, call, output);
    bench.files.apply(result.edits);
    if (result.ran) result.ran.tree = bench.files.tree?.id;
    const { warning, looping } = turn.progress.note(call.input, result, turn.number);
    if (warning) result.warning = warning;
    made.looping ||= looping === true;
    outputChars += result.data?.length ?? 0;
    const suspects = newSuspects(bench, result, output.kind === "submission" ? output.submission : undefined);
    bench.record(suspects.length > 0 ? { ...result, suspects } : result);
    for (const source of suspects)
      bench.session.emit({ type: "injection.suspected", data: { ...bench.session.identity, source } });
    if (result.outcome !== "submitted") {
      const data = {
        ...bench.session.identity,
        tool: result.tool,
        target: result.target,
        ok: output.kind === "output" && result.ran?.passed !== false,
      };
      bench.session.emit({ type: "tool.finished", data });
    }
  }
  return made;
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
