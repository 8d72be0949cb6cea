import type { CheckupRequest, Diagnosis } from "@tutti/contract";
import { Models, type Probe, probeModel } from "@tutti/models";
import { modelOptions, modelsNamed, type Settings, tierModels, unusableModels } from "@tutti/shared";
import { about } from "./diagnosis.ts";

type Calls = CheckupRequest["calls"];
type Verdict = Omit<Diagnosis, "subject">;

const { fault } = about("model");
const STATUS = { ok: "ok", warn: "warning", fail: "fault" } as const;

/** Every model that a run may call, fallbacks included. */
export async function examineModels(settings: Settings, calls: Calls, signal: AbortSignal): Promise<Diagnosis[]> {
  if (!tierModels(settings)) return [fault(unusableModels(settings) ?? "")];
  const models = new Models(modelOptions(settings));
  const examine = async (name: string): Promise<Diagnosis[]> =>
    (await examineModel(models, name, calls, signal)).map((verdict) => ({ subject: `model ${name}`, ...verdict }));
  return (await Promise.all(modelsNamed(settings).map(examine)).finally(() => models.close())).flat();
}

async function examineModel(models: Models, name: string, calls: Calls, signal: AbortSignal): Promise<Verdict[]> {
  const problem = models.check(name);
  if (problem) return [{ status: "fault", message: problem }];
  if (calls === "none" || /^(manual|replay)\//.test(name))
    return [{ status: "skipped", message: "It is set up, and was not called." }];

  let probe: Probe;
  try {
    probe = await probeModel(await models.open(name), {
      signal,
      contextTokens: calls === "full" ? Infinity : undefined,
    });
  } catch (error) {
    if (!signal.aborted) throw error;
    const fix = "Run this on the conductor's machine with its settings and no TUTTI_URL, which waits longer.";
    return [{ status: "fault", message: "It did not answer in time.", fix }];
  }
  const verdicts = probe.checks.map(({ name: check, status, detail }): Verdict => {
    if (check !== "reply") return { status: STATUS[status], message: `${check}: ${detail}` };
    return { status: "fault", message: detail, fix: "Check its name, its address and its key. See docs/models.md." };
  });
  if (probe.tokens === 0) return verdicts;
  const price =
    probe.usd === undefined
      ? "Its price is not known, so only tokens can be capped."
      : `That is $${probe.usd.toFixed(4)}.`;
  return [...verdicts, { status: "ok", message: `cost: This trial took ${probe.tokens} tokens. ${price}` }];
}
