const ENDS = ["completed", "partial", "failed", "cancelled"];
/** A run that is out of time still has to abort its calls and write its result. */
const CLOSING_SECONDS = 2;

/** What a run used of each cap, by Tutti's own count and, where it has one, by the model server's. */
export function usageOf({ usage, createdAt, finishedAt }, calls) {
  const taken = calls.filter(({ refused }) => !refused);
  return {
    modelCalls: { tutti: usage.modelCalls, server: taken.length },
    tokens: {
      tutti: usage.inputTokens + usage.outputTokens + (usage.forfeitedTokens ?? 0),
      server: calls.reduce((sum, { tokens }) => sum + tokens, 0),
    },
    agents: { tutti: usage.agents },
    seconds: { tutti: Math.round((Date.parse(finishedAt) - Date.parse(createdAt)) / 1000) },
  };
}

/** A weak model may fail its task. The trial fails only on what Tutti promises whatever the model does. */
export function brokenPromises(run, calls, caps) {
  if (!ENDS.includes(run.status)) return [`it did not end: its status is ${run.status}`];
  if (calls.every(({ tokens }) => tokens === 0)) return ["no request was answered, so the model was never tried"];
  const allowed = { ...caps, seconds: caps.seconds + CLOSING_SECONDS };
  return Object.entries(usageOf(run, calls))
    .filter(([name, counts]) => Math.max(...Object.values(counts)) > allowed[name])
    .map(([name]) => `it passed its cap on ${name}`);
}
