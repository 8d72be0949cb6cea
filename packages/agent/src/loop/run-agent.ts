import { type Model, ModelError, type ModelErrorKind, textOf } from "@tutti/models";
import { type Outcome, type StopReason, stopped } from "@tutti/shared/protocol";
import type { CallResult } from "../calls/call.ts";
import { Context, WindowTooSmall } from "../context/context.ts";
import type { Workbench } from "../host/workbench.ts";
import { mcpToolsOf } from "../mcp/tools.ts";
import { handBackWithMemory } from "../memory/preflight.ts";
import type { Tool } from "../tools/tool.ts";
import { handIn } from "./hand-in.ts";
import { asShown, callsOf, type Entry, type Reply, turnsTaken } from "./journal.ts";
import { lastWordPrompts } from "./last-word.ts";
import { callModel } from "./model-caller.ts";
import { takeReplyWithoutCall } from "./no-call.ts";
import { Progress, sinceLastSuccess } from "./progress.ts";
import { printedCalls, withoutThinking } from "./prose.ts";
import { runCalls } from "./tool-calls.ts";

type Agent = { bench: Workbench; model: Model; context: Context; progress: Progress; runningLow: boolean };

/** Replies in a row that could not be used, after which the agent is stopped. */
const MOST_MALFORMED = 4;

/** The one loop of every agent. All that it knows is in the journal, so it goes on from wherever that ends. */
export async function runAgent(bench: Workbench): Promise<Outcome> {
  const { assignment, journal, files } = bench;
  let model: Model;
  try {
    model = await bench.fleet.models.open(assignment.model);
  } catch (error) {
    if (error instanceof ModelError) return outcomeOfFailure(error);
    throw error;
  }
  const attachments = journal.some((entry) => entry.kind === "told" && Object.keys(entry.attachments ?? {}).length > 0);
  const tools = bench.persona.tools({ workspace: files.tree !== undefined, attachments });
  const agent: Agent = {
    bench,
    model,
    context: new Context(bench, tools, await mcpToolsOf(bench)),
    progress: new Progress(journal),
    runningLow: false,
  };

  try {
    for (;;) {
      const outcome = (await actOnLastReply(agent)) ?? (await askModel(agent));
      if (outcome) return outcome;
    }
  } catch (error) {
    if (error instanceof WindowTooSmall) return stopped("context", error.message);
    throw error;
  }
}

/** Does what the model's last reply asks for, as far as that has not been done. */
async function actOnLastReply({ bench, context: { tools }, progress }: Agent): Promise<Outcome | undefined> {
  const { journal } = bench;
  const place = journal.findLastIndex(({ kind }) => kind === "reply");
  const reply = journal[place];
  if (reply?.kind !== "reply") return undefined;
  // Whatever is said to the agent ends its turn, but for the decisions that the turn waited for.
  const since = journal.slice(place + 1);
  const next = since.findLast(({ kind }) => kind !== "result" && kind !== "started");
  const decisions = next?.kind === "told" ? next.decisions : undefined;
  if (next && !decisions) return undefined;
  if (callsOf(reply).length === 0) return next ? undefined : takeReplyWithoutCall(bench, reply, namesOf(tools));

  const turn = { number: turnsTaken(journal), reply, tools, progress, decisions };
  const { submissions, looping, gated } = await runCalls(bench, turn, since);
  if (gated && !looping) return { kind: "approvals", calls: gated };
  const [submission, ...others] = submissions;
  if (submission?.kind === "plan" && (await handBackWithMemory(bench, submission.plan))) return undefined;
  if (submission) return handIn(bench, submission, others);
  return looping ? stopped("loop", "it kept repeating a call after a warning") : undefined;
}

/** Journals the model's next reply, or gives the outcome if there can be none. */
async function askModel(agent: Agent): Promise<Outcome | undefined> {
  const { bench, context } = agent;
  const { journal, charter } = bench;
  const turn = turnsTaken(journal) + 1;
  if (turn > charter.caps.turns) return stopped("turns", `caps.turns is ${charter.caps.turns}`);
  const complaint = persistentComplaint(journal);
  if (complaint) return stopped("malformed", complaint);
  warnOfTheEnd(agent, turn);

  const { result, lastWord } = await callWithinCaps(agent, turn);
  if (result.kind === "refused")
    return stopped("cap", `caps.${result.cap} is ${charter.caps[result.cap]}, and no more calls fit`);
  if (result.kind === "reply") {
    agent.runningLow = result.runningLow;
    context.noteReply(result.model);
    const { reply, tokens } = result;
    const runningLow = result.runningLow || undefined;
    bench.record(
      withPrintedCalls(
        { kind: "reply", model: result.model, reply, tokens, lastWord, runningLow },
        context.tools,
        turn,
      ),
    );
  } else if (result.error.kind === "context" && !lastWord) {
    context.noteRefusal(result.error);
  } else if (result.error.kind === "bad_generation") {
    bench.record({
      kind: "notice",
      reason: "malformed",
      text: `Your last tool call was refused: ${result.error.message}`,
    });
  } else return outcomeOfFailure(result.error);
  return undefined;
}

/** A call that does not fit is made smaller, so that what the agent knows is not lost with the last of the budget. */
async function callWithinCaps(
  { bench, model, context }: Agent,
  turn: number,
): Promise<{ result: CallResult; lastWord?: true }> {
  const { assignment, journal } = bench;
  const { submit } = bench.persona;
  const caller = { runId: assignment.runId, agent: assignment.agent, turn };
  const call = (): Promise<CallResult> => callModel(bench, model, (each) => ({ caller, ...context.promptFor(each) }));
  const isTooLarge = (result: CallResult): boolean => result.kind === "refused" && result.cap !== "modelCalls";

  let result = await call();
  const unsent = asShown(journal).slice(journal.findLastIndex(({ kind }) => kind === "reply"));
  if (isTooLarge(result) && unsent.some((entry) => entry.kind === "result" && entry.data)) {
    const text = `The budget has no room for the output of these calls. Call ${submit} now with what you have, and say what is missing.`;
    bench.record({ kind: "notice", reason: "withheld", text });
    result = await call();
  }
  const hadLastWord = journal.some((entry) => entry.kind === "reply" && entry.lastWord);
  if (!isTooLarge(result) || assignment.role !== "lead" || hadLastWord) return { result };
  const window = context.windowOf(model);
  for (const prompt of lastWordPrompts(bench, window)) {
    result = await callModel(bench, model, () => ({ caller, window, ...prompt }));
    if (!isTooLarge(result)) break;
  }
  return { result, lastWord: true };
}

const namesOf = (tools: Tool[]): string[] => tools.map(({ spec }) => spec.name);

function withPrintedCalls(entry: Reply, tools: Tool[], turn: number): Reply {
  if (callsOf(entry).length > 0 || entry.reply.finish !== "stop") return entry;
  const printed = printedCalls(withoutThinking(textOf(entry.reply.content)), namesOf(tools));
  // Nine letters and digits: the strictest provider takes no other id.
  const idAt = (position: number): string =>
    `t${turn.toString(36).padStart(4, "0")}p${position.toString(36).padStart(3, "0")}`;
  return { ...entry, recovered: printed?.map((call, position) => ({ id: idAt(position), ...call })) };
}

/** What the model was last told was wrong, once too many replies in a row have been unusable. */
function persistentComplaint(journal: readonly Entry[]): string | undefined {
  const complaints = sinceLastSuccess(journal).flatMap((entry, place, recent) => {
    if (entry.kind === "notice" && entry.reason === "malformed") return entry.text;
    const isFirstOfTurn = recent[place - 1]?.kind !== "result";
    return entry.kind === "result" && entry.outcome === "malformed" && isFirstOfTurn ? (entry.remark ?? "") : [];
  });
  return complaints.length >= MOST_MALFORMED ? `it was last told: ${complaints.at(-1)}` : undefined;
}

/** An agent that knows that its budget is ending can still hand in what it has. */
function warnOfTheEnd({ bench, runningLow }: Agent, turn: number): void {
  const { assignment, journal, charter } = bench;
  const isEnding = runningLow || turn === charter.caps.turns || Date.now() >= assignment.closesAt;
  const sinceTold = journal.slice(journal.findLastIndex(({ kind }) => kind === "told") + 1);
  const wasWarned = sinceTold.some((entry) => entry.kind === "notice" && entry.reason === "finish_now");
  if (!isEnding || wasWarned) return;
  const text = `The budget is nearly spent. Call ${bench.persona.submit} now with what you have, and say what is missing.`;
  bench.record({ kind: "notice", reason: "finish_now", text });
}

const STOP_REASONS: Partial<Record<ModelErrorKind, StopReason>> = { context: "context", timeout: "timeout" };

function outcomeOfFailure({ kind, message, until }: ModelError): Outcome {
  if (kind !== "quota") return stopped(STOP_REASONS[kind] ?? "model", message);
  return { kind: "paused", message, until };
}
