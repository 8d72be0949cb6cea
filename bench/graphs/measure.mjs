// Wall time on dependency graphs, with a slot for every node and with few.
import { call, wentWrong } from "../calls.mjs";
import { rounded, sum } from "../figures.mjs";
import { startStack } from "../stack.mjs";
import { chainsOf, criticalPath, generatedGraph, readGraphs, scaled } from "./graph.mjs";
import { graphRequest, nodeOf } from "./script.mjs";

const ENOUGH_SLOTS = 256;
const MOST_PERCENT_OVER = 3;
const WARM_UP_RUNS = 20;

/** By the model's own record: each node ran once, after its inputs, and never with more others than there are slots. */
function checkCalls(nodes, slots, requests) {
  const calls = requests.map((kept) => ({ ...kept, ...nodeOf(kept.request) })).filter(({ id }) => id);
  const byId = new Map(calls.map((one) => [one.id, one]));
  if (calls.length !== nodes.length || byId.size !== nodes.length)
    throw new Error(`${nodes.length} nodes got ${calls.length} calls, for ${byId.size} of them.`);
  for (const { id, dependsOn } of nodes) {
    const { began } = byId.get(id);
    if (dependsOn.some((input) => byId.get(input).ended > began))
      throw new Error(`${id} began before its inputs ended.`);
    if (calls.filter((other) => other.began <= began && began < other.ended).length > slots)
      throw new Error(`${id} began with no slot free.`);
  }
}

async function runGraph(stack, nodes, slots) {
  const began = performance.now();
  const run = await call(stack, "/v1/runs?wait=120", graphRequest(nodes, slots));
  const ms = performance.now() - began;
  if (run.status !== "completed") throw wentWrong(run);
  checkCalls(nodes, slots, await stack.model.requests());
  await stack.settle();
  return { id: run.id, ms };
}

async function eventsOf(stack, runId, after = 0) {
  const { events } = await call(stack, `/v1/runs/${runId}/events?after=${after}`);
  const last = events.at(-1);
  return last.type === "run.finished" ? events : [...events, ...(await eventsOf(stack, runId, last.seq))];
}

/** How often a node started while a ready one had a longer chain. A plan has no durations, so chains count nodes. */
function startsOutOfTurn(nodes, events) {
  const chains = chainsOf(nodes, () => 1);
  const waiting = new Map(nodes.map((node) => [node.id, node]));
  const accepted = new Set();
  let outOfTurn = 0;
  for (const { type, data } of events) {
    if (type === "package.accepted") accepted.add(data.package);
    if (type !== "package.started" || !waiting.delete(data.package)) continue;
    const ready = [...waiting.values()].filter(({ dependsOn }) => dependsOn.every((id) => accepted.has(id)));
    if (ready.some(({ id }) => chains.get(id) > chains.get(data.package))) outOfTurn++;
  }
  if (waiting.size > 0) throw new Error(`The events show no start of ${[...waiting.keys()]}.`);
  return outOfTurn;
}

async function measureGraph(stack, nodes) {
  const pathMs = criticalPath(nodes, "ms");
  const workMs = sum(nodes.map(({ ms }) => ms));
  // The fewest that could still keep to the critical path, which is where the order matters most.
  const slots = Math.ceil(workMs / pathMs);
  const enough = await runGraph(stack, nodes, ENOUGH_SLOTS);
  const few = await runGraph(stack, nodes, slots);
  const percentOver = ({ ms }) => rounded((ms / pathMs - 1) * 100);
  return {
    nodes: nodes.length,
    "path ms": pathMs,
    "wall ms": Math.round(enough.ms),
    "% over": percentOver(enough),
    "few slots": slots,
    "wall ms, few": Math.round(few.ms),
    "% over, few": percentOver(few),
    "out of turn": startsOutOfTurn(nodes, await eventsOf(stack, few.id)),
  };
}

export async function measureGraphs({ graphs: folder, quick, profile }, score) {
  const generated = generatedGraph(quick ? 3 : 20);
  const graphs = folder ? readGraphs(folder) : [["generated", generated]];
  const stack = await startStack({ stream: true, profile, model: { keepsRequests: true } });
  for (let round = 0; round < (quick ? 1 : WARM_UP_RUNS); round++)
    await runGraph(stack, scaled(generated, 0), ENOUGH_SLOTS);
  const table = {};
  for (const [name, nodes] of graphs) table[name] = await measureGraph(stack, scaled(nodes, quick ? 300 : 5000));
  await stack.stop();

  const [[worst, { "% over": over }]] = Object.entries(table).toSorted(([, a], [, b]) => b["% over"] - a["% over"]);
  const outOfTurn = sum(Object.values(table).map((row) => row["out of turn"]));
  score("Over the critical path, with enough slots", {
    figure: `at most ${over}% (${worst})`,
    target: `within ${MOST_PERCENT_OVER}%`,
    isMet: over <= MOST_PERCENT_OVER,
  });
  score("Longest chain first, with few slots", {
    figure: `${outOfTurn} starts out of turn`,
    target: "none",
    isMet: outOfTurn === 0,
  });
  return table;
}
