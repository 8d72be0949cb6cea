// What one standard run sends to the model, and what it leaves in Redis.
import { isDeepStrictEqual } from "node:util";
import { finishStandardRun, inLanes } from "./calls.mjs";
import { rounded } from "./figures.mjs";
import { startStack } from "./stack.mjs";

const MOST_SENT_KB = 100;
const MOST_STORED_KB = 14;
/** Of the 12 requests, five are the first of their agent. */
const LATER_REQUESTS = 7;
const AGENTS = { submit_answer: "lead", submit_report: "explorer", submit_verdict: "reviewer" };

const turnOf = ({ messages }) => messages.filter(({ role }) => role === "assistant").length;

const isExtensionOf = (last, next) =>
  turnOf(next) === turnOf(last) + 1 &&
  isDeepStrictEqual(next.tools, last.tools) &&
  isDeepStrictEqual(next.messages.slice(0, last.messages.length), last.messages);

export async function measureFootprint({ quick }, score) {
  const runs = quick ? 4 : 300;
  const stack = await startStack({ stream: true, model: { keepsRequests: true } });
  const finish = async (count) => {
    await inLanes(
      16,
      (begun) => begun < count,
      () => finishStandardRun(stack),
    );
    await stack.settle();
    return stack.counters();
  };
  await finish(1);
  const requests = (await stack.model.requests()).map(({ request }) => request);
  const extending = requests.filter((next) => requests.some((last) => isExtensionOf(last, next))).length;
  // The first runs also leave what is made only once, such as scripts and queues.
  const before = await finish(runs / 4);
  const after = await finish(runs);
  await stack.stop();

  const [sent, stored] = ["bytes", "stored"].map((name) => rounded((after[name] - before[name]) / runs / 1000));
  score("Sent to the model", { figure: `${sent} KB`, target: `under ${MOST_SENT_KB} KB`, isMet: sent < MOST_SENT_KB });
  score("Later requests that extend the agent's last", {
    figure: `${extending} of ${LATER_REQUESTS}`,
    target: "all",
    isMet: extending === LATER_REQUESTS,
  });
  score("Redis memory for a finished run", {
    figure: `${stored} KB`,
    target: `under ${MOST_STORED_KB} KB`,
    isMet: stored < MOST_STORED_KB,
  });

  const kb = (value) => rounded(Buffer.byteLength(JSON.stringify(value)) / 1000);
  return requests.map((request) => ({
    agent: request.tools.map((tool) => AGENTS[tool.function.name]).find(Boolean),
    turn: turnOf(request) + 1,
    KB: kb(request),
    "of it tools": kb(request.tools),
    "system prompt": kb(request.messages[0]),
  }));
}
