import {
  type AgentUsage,
  type CheckResult,
  type Citation,
  describeBacking,
  type FileChange,
  type Finding,
  hasFailed,
  type Run,
  type Spend,
} from "@tutti/contract";
import { print, printJson, say } from "./output.ts";
import { counted, describeCall, dollars, number, oneLine, table } from "./wording.ts";

const MOST_CHANGES = 50;
const MOST_ROWS = 20;
const MOST_OUTPUT_LINES = 10;
const WAITS = { quota: "Out of credit", question: "Question", approval: "Waiting" };

/** The answer alone goes on stdout, so that it can be piped. Where there is an output, that does. */
export function report(run: Run, json = false): void {
  if (json) printJson(run);
  else if (run.result?.output !== undefined) {
    printJson(run.result.output);
    say(`\n${run.result.answer}`);
  } else if (run.result?.answer) print(run.result.answer);
  say(`\n${summary(run)}`);
}

export function summary(run: Run): string {
  const { result, error, waiting } = run;
  const unaccepted = run.packages.filter(({ status }) => status !== "accepted");
  return [
    `Run ${run.id}: ${run.status}${duration(run)}`,
    ...list("Error", error ? [`${error.message} (${error.code})`] : []),
    ...(waiting ? list(WAITS[waiting.reason], [waiting.message]) : []),
    ...(waiting?.calls ?? []).map((call) => `  - ${describeCall(call)}`),
    ...list(
      "Packages not accepted",
      atMost(unaccepted.map(({ id, status, detail }) => `${id}: ${status}${detail ? `: ${detail}` : ""}`)),
    ),
    ...checkLines(result?.checks),
    ...list("Changes", result && changeLines(result.changes)),
    ...list(`Checked (${result?.verification.tier})`, result?.verification.checked),
    ...list("Not checked", result?.verification.notChecked),
    ...(result?.verdict ? [`Verdict: ${result.verdict}`] : []),
    ...list("Findings", result?.findings.map(findingLine)),
    ...list("Citations", result?.citations.map(citationLine)),
    ...list("Gaps", result?.gaps),
    ...list("Warnings", result?.warnings),
    ...list("Next", result?.next),
    ...usageLines(run.usage),
    ...(run.status === "partial" && unaccepted.length > 0 ? [`To do what is left: tutti run --from ${run.id}`] : []),
    ...(result && run.shows !== "summary" && run.shows !== "answer"
      ? [`For its full report: tutti show ${run.id} --report`]
      : []),
  ].join("\n");
}

function list(heading: string, items: string[] = []): string[] {
  return items.length === 0 ? [] : [`${heading}:`, ...items.map((item) => `  - ${oneLine(item)}`)];
}

const atMost = (lines: string[]): string[] =>
  lines.length > MOST_ROWS ? [...lines.slice(0, MOST_ROWS), `and ${number(lines.length - MOST_ROWS)} more`] : lines;

function duration({ createdAt, finishedAt }: Run): string {
  return finishedAt ? ` after ${((Date.parse(finishedAt) - Date.parse(createdAt)) / 1000).toFixed(1)} s` : "";
}

function checkLines(checks: CheckResult[] = []): string[] {
  const lines = checks.flatMap(({ command, passed, before, required, output }) => {
    const changed = before === passed ? ", as before" : ` now, ${before ? "passed" : "failed"} before`;
    const earlier = before === undefined ? "" : changed;
    const tail = output?.trimEnd().split("\n").slice(-MOST_OUTPUT_LINES) ?? [];
    return [
      `  - ${oneLine(command)}: ${passed ? "passes" : "fails"}${earlier}${required ? "" : " (not required)"}`,
      ...tail.map((line) => `    | ${line}`),
    ];
  });
  return lines.length === 0 ? [] : ["Checks:", ...lines];
}

function changeLines(changes: FileChange[]): string[] {
  // Edits to tests come first, so that a long list cannot hide them.
  const shown = changes.toSorted((a, b) => Number(b.test ?? 0) - Number(a.test ?? 0)).slice(0, MOST_CHANGES);
  const lines = shown.map(({ path, status, from, added, removed, test }) => {
    const size = added === undefined ? "binary" : `+${added} -${removed}`;
    return `${status} ${from ? `${from} to ` : ""}${path} (${size}${test ? "; a test or its configuration" : ""})`;
  });
  return changes.length > shown.length
    ? [...lines, `and ${counted(changes.length - shown.length, "more file")}`]
    : lines;
}

const findingLine = ({ severity, criterion, evidence }: Finding): string => `${severity}: ${criterion}: ${evidence}`;

function citationLine(citation: Citation): string {
  const quote = citation.context || hasFailed(citation) ? ` ${JSON.stringify(citation.quote ?? "")}` : "";
  return `${citation.source} (${describeBacking(citation)}): ${citation.claim}${quote}`;
}

/** One row for all the batches of a package. */
function withBatchesJoined(byAgent: AgentUsage[]): AgentUsage[] {
  const rows = new Map<string, AgentUsage>();
  for (const usage of byAgent) {
    const agent = usage.agent.replace(/#\d+$/, " (batches)");
    const row = rows.get(agent);
    const sum = (field: Exclude<keyof Spend, "usd" | `forfeited${string}`>): number =>
      usage[field] + (row?.[field] ?? 0);
    const usd = row?.usd === undefined ? usage.usd : row.usd + (usage.usd ?? 0);
    const [modelCalls, inputTokens, cachedTokens, outputTokens] = [
      sum("modelCalls"),
      sum("inputTokens"),
      sum("cachedTokens"),
      sum("outputTokens"),
    ];
    rows.set(agent, { agent, model: usage.model, modelCalls, inputTokens, cachedTokens, outputTokens, usd });
  }
  return [...rows.values()];
}

function usageLines(usage: Run["usage"]): string[] {
  const cells = ({ modelCalls, inputTokens, cachedTokens, outputTokens, usd }: Spend): string[] => [
    ...[modelCalls, inputTokens, cachedTokens, outputTokens].map(number),
    dollars(usd),
  ];
  const rows = [
    ["agent", "calls", "tokens in", "cached", "tokens out", "cost", "model"],
    ...withBatchesJoined(usage.byAgent).map((agent) => [
      oneLine(agent.agent),
      ...cells(agent),
      oneLine(agent.model ?? ""),
    ]),
    ["total", ...cells(usage)],
  ];
  const lines = table(rows);
  if (usage.forfeitedTokens) {
    const cost = usage.forfeitedUsd ? ` (${dollars(usage.forfeitedUsd)})` : "";
    lines.push(`Calls of unknown size may have used up to ${number(usage.forfeitedTokens)} tokens more${cost}.`);
  }
  return ["Usage:", ...lines.map((line) => `  ${line}`)];
}
