import { existsSync } from "node:fs";
import { type Edit, LIMITS, type Report } from "@tutti/contract";
import type { Settings } from "@tutti/shared";
import {
  clip,
  type Outcome,
  type ReportOutcome,
  type StopReason,
  someOf,
  stopped,
  those,
} from "@tutti/shared/protocol";
import { CannotRun, type CommandResult, MOST_STDOUT_BYTES } from "@tutti/workshop";
import { mustChangeSomething } from "../challenge/changes.ts";
import type { Workbench } from "../host/workbench.ts";
import { MOST_DROPPED } from "../tools/file-view.ts";
import { billOf, reserveAllowance } from "./allowance.ts";
import { PEER, peerBrief } from "./brief.ts";
import { type PeerOutput, readPeerOutput } from "./output.ts";
import { Secrets } from "./secrets.ts";

const NO_RECEIPTS = "The peer command did this package, so its claims have no receipts.";
/** "PARTIAL: …" as asked, or "**Status:** blocked". */
const SHORTFALL = /^\W{0,4}(?:status\W{1,8}|(?=\w+\W{0,4}:))(partial|blocked)\b/i;
const MOST_DETAIL_CHARS = 2000;

/** Has the operator's peer command do an assignment, in the sandbox and on a copy of the agent's files. */
export async function runPeer(bench: Workbench, settings: Settings): Promise<Outcome> {
  const { peerCommand, peerVariables, peerPaths, peerSeconds, peerReserve } = settings;
  const { journal, session, files, copy } = bench;
  const sinceTold = journal.slice(journal.findLastIndex(({ kind }) => kind === "told") + 1);
  if (sinceTold.some(({ kind }) => kind === "started"))
    return stopped("crashed", "the peer command was cut off, and is not started twice");
  if (!peerCommand) return stopped("model", "TUTTI_PEER_COMMAND is not set for the service that took the package");
  const absent = peerPaths.find((path) => !existsSync(path));
  if (absent) return stopped("model", `TUTTI_PEER_PATHS names ${absent}, which does not exist`);

  const secrets = new Secrets(peerVariables, process.env);
  const tree = files.visibleTree();
  const brief = await peerBrief(bench);
  const allowance = await reserveAllowance(bench, peerReserve);
  if (allowance.kind !== "granted") return allowance;

  let hasStarted = false;
  const beforeStart = async (): Promise<void> => {
    bench.waiting.throwIfAborted();
    bench.record({ kind: "started" });
    await session.flush();
    hasStarted = true;
  };
  let ran: CommandResult;
  try {
    ran = await copy.run(tree, peerCommand, {
      signal: session.signal,
      keeps: files.mayChange,
      guest: { brief, variables: secrets.variables, paths: peerPaths, timeoutMs: peerSeconds * 1000, beforeStart },
    });
  } catch (error) {
    allowance.settle(hasStarted ? { uncertain: true } : { free: true });
    if (!(error instanceof CannotRun)) throw error;
    return stopped("model", `the peer command could not be run: ${secrets.hide(error.message)}`);
  }

  const output = readPeerOutput(ran.stdout ?? "");
  allowance.settle(billOf(output.usage, ran.timedOut));
  const failure = failureOf(ran, output, peerSeconds);
  if (failure) {
    const words = secrets.hide(output.error ?? (ran.output.trim() || output.text.trim())).slice(-MOST_DETAIL_CHARS);
    return stopped(failure.reason, `the peer command ${failure.how}${words && `: ${words.replace(/^\p{Cs}/u, "")}`}`);
  }

  const leaks: Edit[] = [];
  for (const edit of ran.edits) if (await secrets.areIn(edit, tree)) leaks.push(edit);
  const edits = ran.edits.filter((edit) => !leaks.includes(edit));
  const text = clip(secrets.hide(output.text.trim()), LIMITS.longTextChars);
  files.apply(edits);
  // As a remark, its words are no source that anyone could cite.
  bench.record({ kind: "result", tool: PEER, target: PEER, outcome: "ok", remark: text, edits });

  const hidden = (paths: string[]): string[] => paths.map((path) => secrets.hide(path));
  const undone = { reverted: ran.reverted, dropped: hidden(ran.dropped), leaks: hidden(leaks.map(({ path }) => path)) };
  return reportOf(bench, text, undone);
}

function failureOf(
  { timedOut, exitCode, stdout }: CommandResult,
  { text, error }: PeerOutput,
  seconds: number,
): { reason: StopReason; how: string } | undefined {
  if (timedOut) return { reason: "timeout", how: `took more than TUTTI_PEER_SECONDS (${seconds})` };
  if (exitCode !== 0) return { reason: "model", how: `ended with exit code ${exitCode}` };
  if (stdout === undefined) return { reason: "malformed", how: `printed more than ${MOST_STDOUT_BYTES / 2 ** 20} MB` };
  if (error !== undefined) return { reason: "model", how: "reported a failure" };
  return text.trim() ? undefined : { reason: "empty", how: "printed no report" };
}

function reportOf(
  { files, journal }: Workbench,
  result: string,
  { reverted, dropped, leaks }: Record<"reverted" | "dropped" | "leaks", string[]>,
): ReportOutcome {
  const said = SHORTFALL.exec(result)?.[1]?.toLowerCase() as Report["status"] | undefined;
  const unaudited = { kind: "report" as const, citations: [], unbacked: [], warnings: [NO_RECEIPTS] };
  if (!files.canWrite) return { ...unaudited, report: { status: said ?? "complete", result } };

  const edits = files.editsToHandIn;
  const risks = those(
    edits.length === 0 && mustChangeSomething(journal) && "The peer changed nothing that it may change.",
    reverted.length > 0 && `The peer changed ${someOf(reverted)}, which it may not change. That was undone.`,
    leaks.length > 0 && `The peer wrote one of its keys into ${someOf(leaks)}. That was undone.`,
  );
  const status = said ?? (risks.length > 0 ? "partial" : "complete");
  return { ...unaudited, report: { status, result, risks }, edits, dropped: dropped.slice(0, MOST_DROPPED) };
}
