const MOST_QUESTIONS = 3;

/** Tutti as a user gets it: the default policy, through the API. */
export async function solveWithTutti({ client }, request) {
  const { id } = await client.submit(request);
  let run = await client.wait(id);
  for (let asked = 0; run.status === "waiting"; asked++) {
    await (asked < MOST_QUESTIONS ? client.reply(id, "Use your own judgement.") : client.cancel(id));
    run = await client.wait(id);
  }
  const { status, result, error, usage } = run;
  return {
    status,
    answer: result?.answer ?? "",
    notes: [result?.gaps ?? [], error?.message ?? []].flat(),
    edits: result?.changes.length ? (await client.changes(id)).edits : [],
    read: ({ hash }) => client.blob(id, hash),
    usage,
  };
}
