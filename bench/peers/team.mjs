// The standard run's agents, for every peer. An engine only decides how their turns are ordered and recorded.
import { connectModel } from "./model-client.mjs";

const tool = (name, description, ...fields) => ({
  type: "function",
  name,
  description,
  inputSchema: { type: "object", properties: Object.fromEntries(fields.map((field) => [field, {}])) },
});

const ROLES = {
  lead: {
    prompt: "Split the task into packages. When their reports are in, answer it.",
    tools: [tool("submit_plan", "Starts the packages.", "packages"), tool("submit_answer", "Ends the run.", "answer")],
  },
  explorer: {
    prompt: "Read the files that the objective needs, then report with evidence.",
    tools: [tool("read_file", "Gives a file's text.", "path"), tool("submit_report", "Ends your work.", "result")],
  },
  reviewer: {
    prompt: "Judge whether the answer does the task.",
    tools: [tool("submit_verdict", "Ends your review.", "verdict")],
  },
};

/** An engine records a run's files once, with its input. Tools read them from here, so no step stores them again. */
export const workspaces = new Map();

const resultFor = ({ content: [{ toolCallId, toolName }] }, value) => ({
  role: "tool",
  content: [{ type: "tool-result", toolCallId, toolName, output: { type: "text", value } }],
});
const isHandIn = (message) => message.role === "assistant";
const argumentsOf = (reply) => reply.content[0].input;

export async function createTeam(options) {
  const callModel = await connectModel(options);
  const ask = (role, brief, later = []) => {
    const { prompt, tools } = ROLES[role];
    const opening = { role: "user", content: [{ type: "text", text: brief }] };
    return callModel([{ role: "system", content: prompt }, opening, ...later], tools);
  };
  // Each of these is one model call, and so one durable step.
  return {
    plan: (task) => ask("lead", task),
    /** Gives the messages to add to the explorer's conversation. */
    async explore({ runId, objective }, messages) {
      const reply = await ask("explorer", objective, messages);
      if (reply.content[0].toolName !== "read_file") return [reply];
      const { path } = argumentsOf(reply);
      const text = workspaces.get(runId)[path];
      if (!text) throw new Error(`The workspace has no ${path}.`);
      return [reply, resultFor(reply, text)];
    },
    answer: async (task, plan, reports) =>
      argumentsOf(await ask("lead", task, [plan, resultFor(plan, JSON.stringify(reports))])),
    review: async (task, draft) => argumentsOf(await ask("reviewer", `${task}\n${JSON.stringify(draft)}`)),
  };
}

export const packagesOf = (runId, plan) => argumentsOf(plan).packages.map(({ objective }) => ({ runId, objective }));
export const hasReported = (messages) => messages.length > 0 && isHandIn(messages.at(-1));
export const reportOf = (messages) => argumentsOf(messages.at(-1));

/** For engines that record plain code: `step` wraps each model call. */
export async function exploreInSteps(team, pkg, step) {
  const messages = [];
  while (!hasReported(messages)) messages.push(...(await step(() => team.explore(pkg, messages))));
  return reportOf(messages);
}

export async function reviewInSteps(team, { runId, task }, step, exploreAll) {
  const plan = await step(() => team.plan(task));
  const reports = await exploreAll(packagesOf(runId, plan));
  const draft = await step(() => team.answer(task, plan, reports));
  const { verdict } = await step(() => team.review(task, draft));
  return { answer: draft.answer, verdict };
}
