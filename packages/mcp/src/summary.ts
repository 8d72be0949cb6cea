import type { Client } from "@tutti/client";
import { describeBacking, InputError, isFinal, type Run } from "@tutti/contract";
import type { Host } from "./host.ts";

/** Whatever a tool gives back goes into a model's context. */
const MOST_ITEMS = 50;
const INLINE_PATCH_CHARS = 10_000;

function some<Item>(items: Item[] | undefined): (Item | string)[] | undefined {
  if (!items?.length) return undefined;
  return items.length > MOST_ITEMS ? [...items.slice(0, MOST_ITEMS), `and ${items.length - MOST_ITEMS} more`] : items;
}

export async function patchOf(client: Client, runId: string): Promise<string> {
  const bytes = await client.patch(runId);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw InputError.at("", `The patch is not UTF-8. For its exact bytes: tutti show ${runId} --patch`);
  }
}

/**
 * Where a run stands, and what the assistant can do next. It never fails: an assistant that is not given the id of the
 * run that it has just started would start another.
 */
export async function summaryOf(client: Client, run: Run, host: Host): Promise<Record<string, unknown>> {
  const { id, status, result, waiting, usage } = run;
  const isLive = !isFinal(status);
  const [patch, plan, stalled] = await Promise.all([
    // `get_patch` says why, if it cannot be had.
    result?.changes.length ? patchOf(client, id).catch(() => undefined) : undefined,
    waiting?.approval && !waiting.calls && run.shows !== "answer"
      ? client.plan(id, { format: "text" }).catch((error: Error) => `${error.message} Call get_run for the plan.`)
      : undefined,
    isLive ? host.whyStalled?.(client, run).catch(() => undefined) : undefined,
  ]);
  const inlinePatch = patch && patch.length <= INLINE_PATCH_CHARS ? patch : undefined;
  return {
    run_id: id,
    status,
    next: stalled ?? nextStep(run, host, inlinePatch !== undefined),
    error: run.error?.message,
    gaps: some(result?.gaps),
    waiting: waiting && { ...waiting, plan },
    packages: isLive ? some(run.packages.map(({ id, role, status }) => `${id} (${role}): ${status}`)) : undefined,
    answer: result?.answer,
    output: result?.output,
    citations: some(result?.citations.map((cited) => `${cited.source} (${describeBacking(cited)}): ${cited.claim}`)),
    checks: some(result?.checks),
    checked: some(result?.verification.checked),
    not_checked: some(result?.verification.notChecked),
    verdict: result?.verdict,
    findings: some(result?.findings),
    warnings: some(result?.warnings),
    changes: some(result?.changes),
    patch: inlinePatch,
    usage: { model_calls: usage.modelCalls, tokens: usage.inputTokens + usage.outputTokens, usd: usage.usd },
  };
}

function nextStep({ status, waiting, result }: Run, { folder }: Host, hasPatch: boolean): string | undefined {
  if (waiting?.approval) return "Show the user what waits, then pass on their decision with approve.";
  if (waiting?.reason === "question") return "Answer with reply. Ask the user if you do not know.";
  if (waiting) return "Tell the user. Once there is credit, any reply lets the run go on.";
  if (!isFinal(status)) return "It is still at work. Call get_run to wait for it.";
  const advice = [
    status === "partial" && "The work is unfinished or unverified: tell the user its gaps.",
    ...(result?.changes.length
      ? [
          "The run has changed no file of the user's.",
          !hasPatch && "get_patch has the patch.",
          folder ? "apply_patch applies it." : "`git apply` applies it.",
        ]
      : []),
  ];
  return advice.filter(Boolean).join(" ") || undefined;
}
