// A graph as a run: each node is a package whose one model call takes the node's time.

const TASK = "Carry out the pipeline.";

export const graphRequest = (nodes, slots) => ({
  task: TASK,
  plan: {
    goal: TASK,
    packages: nodes.map(({ id, dependsOn, ms }) => ({
      id,
      role: "specialist",
      objective: `Work on <${id}> for ${ms} ms.`,
      dependsOn,
    })),
  },
  policy: { verification: "V1" },
  caps: { agents: 1000, fanout: 1000, concurrency: slots, modelCalls: 10_000, tokens: 1e9 },
});

/** The node that a request is for. A brief has its own objective before those of its inputs. */
export function nodeOf({ tools, messages }) {
  if (!tools.some((tool) => tool.function.name === "submit_report")) return undefined;
  const [, id, ms] = /Work on <(.+?)> for (\d+) ms\./.exec(messages[1].content) ?? [];
  return id && { id, ms: Number(ms) };
}

/** The model's reply and how long it takes. Undefined for a request of another kind of run. */
export function graphTurn(request) {
  if (!request.messages[1].content.includes(TASK)) return undefined;
  const isLead = request.tools.some((tool) => tool.function.name === "submit_answer");
  const call = isLead
    ? ["submit_answer", { answer: "Done." }]
    : ["submit_report", { status: "complete", result: "Done." }];
  return { calls: [call], ms: nodeOf(request)?.ms ?? 0 };
}
