// Workflows without Mastra's agents, so that the model client is that of the other peers. A step for each model call.
import { Mastra } from "@mastra/core";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { PostgresStore } from "@mastra/pg";
import { z } from "zod";
import { hasReported, packagesOf, reportOf } from "./team.mjs";

const UNCHECKED = { inputSchema: z.any(), outputSchema: z.any() };
const step = (id, execute) => createStep({ id, execute, ...UNCHECKED });

export async function start(team, connectionString) {
  const turn = step("turn", async ({ inputData: { pkg, messages } }) => ({
    pkg,
    messages: [...messages, ...(await team.explore(pkg, messages))],
  }));
  const explore = createWorkflow({ id: "explore", ...UNCHECKED })
    .dountil(turn, async ({ inputData }) => hasReported(inputData.messages))
    .commit();

  const planning = step("plan", async ({ inputData: { runId, task } }) => {
    const plan = await team.plan(task);
    return packagesOf(runId, plan).map((pkg, place) => ({ pkg, messages: [], plan: place === 0 ? plan : undefined }));
  });
  const answering = step("answer", ({ inputData, getInitData, getStepResult }) => {
    const reports = inputData.map(({ messages }) => reportOf(messages));
    return team.answer(getInitData().task, getStepResult(planning)[0].plan, reports);
  });
  const reviewing = step("verdict", async ({ inputData: draft, getInitData }) => ({
    answer: draft.answer,
    verdict: (await team.review(getInitData().task, draft)).verdict,
  }));
  const review = createWorkflow({ id: "review", ...UNCHECKED })
    .then(planning)
    .foreach(explore, { concurrency: 3 })
    .then(answering)
    .then(reviewing)
    .commit();

  const storage = new PostgresStore({ id: "bench", connectionString });
  const mastra = new Mastra({ workflows: { review }, storage, logger: false });
  await storage.init();
  return async (inputData) => {
    const run = await mastra.getWorkflow("review").createRun({ runId: inputData.runId });
    const { status, result, error } = await run.start({ inputData });
    if (status !== "success") throw new Error(`The workflow ended as ${status}: ${JSON.stringify(error)}`);
    return result;
  };
}
