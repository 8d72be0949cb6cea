// The graph engine without LangChain's agents, which would add much CPU. A node for each model call.
import { Annotation, END, Send, START, StateGraph } from "@langchain/langgraph";
import { PostgresSaver } from "@langchain/langgraph-checkpoint-postgres";
import { hasReported, packagesOf, reportOf } from "./team.mjs";

const growing = () => Annotation({ reducer: (all, more) => [...all, ...more], default: () => [] });
const stateOf = (names, list) =>
  Annotation.Root({ ...Object.fromEntries(names.map((name) => [name, Annotation()])), [list]: growing() });

export async function start(team, databaseUrl) {
  const checkpointer = PostgresSaver.fromConnString(databaseUrl);
  await checkpointer.setup();

  const explorer = new StateGraph(stateOf(["pkg"], "messages"))
    .addNode("turn", async ({ pkg, messages }) => ({ messages: await team.explore(pkg, messages) }))
    .addEdge(START, "turn")
    .addConditionalEdges("turn", ({ messages }) => (hasReported(messages) ? END : "turn"))
    .compile();

  const review = new StateGraph(stateOf(["input", "plan", "draft", "verdict"], "reports"))
    .addNode("planning", async ({ input }) => ({ plan: await team.plan(input.task) }))
    .addNode("exploring", async (pkg) => ({ reports: [reportOf((await explorer.invoke({ pkg })).messages)] }))
    .addNode("answering", async ({ input, plan, reports }) => ({ draft: await team.answer(input.task, plan, reports) }))
    .addNode("reviewing", async ({ input, draft }) => ({ verdict: (await team.review(input.task, draft)).verdict }))
    .addEdge(START, "planning")
    .addConditionalEdges("planning", ({ input, plan }) =>
      packagesOf(input.runId, plan).map((pkg) => new Send("exploring", pkg)),
    )
    .addEdge("exploring", "answering")
    .addEdge("answering", "reviewing")
    .addEdge("reviewing", END)
    .compile({ checkpointer });

  return async (input) => {
    const { draft, verdict } = await review.invoke({ input }, { configurable: { thread_id: input.runId } });
    return { answer: draft.answer, verdict };
  };
}
