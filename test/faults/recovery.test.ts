import { expect, test } from "vitest";
import { call } from "../support/scripted-model.ts";
import { apiAt, startStack } from "../support/stack.ts";
import { answer, gate, never, plan, read, report, requestsOf, team, verdict, workspace } from "../support/team.ts";
import {
  asked,
  dataOf,
  explorers,
  firstThen,
  hangsOnce,
  logged,
  resultsIn,
  reviewed,
  slowFiles,
  slowSearch,
  solo,
  task,
  together,
  turnsOf,
  withId,
} from "./scenes.ts";

const killable = { processes: ["worker"] };
const targetsOf = async (stack, run) => (await dataOf(stack, run, "tool.finished")).map(({ target }) => target);

async function replace(stack, service) {
  await service.signal("SIGKILL");
  return stack.add(service.kind);
}

test("B06 after a crash in the middle of a turn, each call has one result, and none is run twice", async () => {
  const calls = together(withId("c1", read("a.txt")), withId("c2", slowSearch), withId("c3", read("b.txt")));
  const stack = await startStack(team({ a: [calls, report()] }), killable);
  const run = await stack.submit(solo({ workspace: slowFiles(25) }));
  await stack.reached(run, "tool.finished");
  await stack.workers[0].signal("SIGKILL");
  expect(await targetsOf(stack, run)).toEqual(["a.txt"]);
  await stack.add("worker");

  expect((await stack.settled(run)).status).toBe("completed");
  expect(turnsOf(stack, "a")).toEqual([1, 2]);
  expect(requestsOf(stack, "a")[1].messages.slice(-3)).toMatchObject([
    { tool_call_id: "c1", content: expect.stringContaining("limit is 41") },
    { tool_call_id: "c2", content: expect.stringMatching(/No match|stopped after/) },
    { tool_call_id: "c3", content: expect.stringContaining("back off twice") },
  ]);
  expect(await targetsOf(stack, run)).toEqual(["a.txt", "^(a+)+$", "b.txt"]);
});

test("B09 a worker that wakes after a takeover is refused, and there is one report", async () => {
  const [stale, fresh] = [gate(), gate()];
  const zombieCalls = together(read("b.txt"), report({ result: "From the old owner." }));
  const a = [read(), firstThen(stale.before(zombieCalls), fresh.before(report({ result: "From the new owner." })))];
  const stack = await startStack(team({ a }), killable);
  const [frozen] = stack.workers;
  const run = await stack.submit(solo());
  await asked(stack, "a", 2);
  await frozen.signal("SIGSTOP");
  stale.open();
  await stack.add("worker");
  await asked(stack, "a", 3);
  await frozen.signal("SIGCONT");
  await logged(frozen, "assignment was cancelled or taken over");
  fresh.open();

  expect((await stack.settled(run)).status).toBe("completed");
  expect(await dataOf(stack, run, "package.reported")).toMatchObject([{ summary: "From the new owner." }]);
  expect(await targetsOf(stack, run)).toEqual(["a.txt"]);
  expect(turnsOf(stack, "a")).toEqual([1, 2, 2]);
});

test("B09 a catastrophic search does not stop the heartbeat", async () => {
  const stack = await startStack(team({ a: [slowSearch, read(), report()] }), { ...killable, workers: 2 });
  const run = await stack.run(solo({ workspace: slowFiles(60) }));
  expect(run.status).toBe("completed");
  expect(requestsOf(stack, "a")[1].lastText).toContain("The search was stopped");
  expect(await stack.events(run, "agent.recovered")).toEqual([]);
});

test("B15, B19 a restart keeps calls with one id apart, and sends reasoning and signatures back", async () => {
  const paths = ["1.txt", "2.txt", "3.txt", "4.txt"];
  const extra = (turn) => ({ google: { thought_signature: `s${turn}` } });
  const [one, two, three, four] = paths.map((path, place) => ({
    reasoning: `r${place + 1}`,
    calls: [{ id: "read_file:0", name: "read_file", args: { path }, extra: extra(place + 1) }],
  }));
  const stack = await startStack(team({ a: [one, two, hangsOnce(three), four, report()] }), killable);
  const files = Object.fromEntries(paths.map((path) => [path, `Inside ${path}`]));
  const run = await stack.submit(solo({ workspace: { files } }));
  await asked(stack, "a", 3);
  await replace(stack, stack.workers[0]);

  expect((await stack.settled(run)).status).toBe("completed");
  expect(await targetsOf(stack, run)).toEqual(paths);
  const last = requestsOf(stack, "a").at(-1);
  expect(resultsIn(last)).toEqual(paths.map((path) => expect.stringContaining(`Inside ${path}`)));
  expect(last.messages.filter(({ role }) => role === "assistant")).toMatchObject(
    [1, 2, 3, 4].map((turn) => ({ reasoning_content: `r${turn}`, tool_calls: [{ extra_content: extra(turn) }] })),
  );
});

test("a conductor that is killed in the lead's turn costs only the call in flight", async () => {
  const lead = [read(), hangsOnce(call("submit_plan", plan(explorers(1)))), answer()];
  const stack = await startStack(team({ lead }), { processes: ["conductor"] });
  const run = await stack.submit({ task, workspace });
  await asked(stack, "lead", 2);
  const api = apiAt((await replace(stack, stack.conductors[0])).url);
  expect((await api.settled(run)).status).toBe("completed");
  expect(turnsOf(stack, "lead")).toEqual([1, 2, 2, 3]);
  expect(await dataOf(api, run, "agent.recovered")).toEqual([{ agent: "lead" }]);
});

test("a report that comes while no conductor lives waits in the mailbox", async () => {
  const held = gate();
  const stack = await startStack(team({ a: [read(), held.before(report())] }), { processes: ["conductor", "worker"] });
  const run = await stack.submit(solo());
  await asked(stack, "a", 2);
  await stack.conductors[0].signal("SIGKILL");
  held.open();
  await logged(stack.workers[0], "assignment ended");
  const api = apiAt((await stack.add("conductor")).url);
  expect(await api.settled(run)).toMatchObject({ status: "completed", usage: { modelCalls: 3 } });
  expect(await api.events(run, "package.reported")).toHaveLength(1);
});

test("a verifier that is killed costs only the call in flight", async () => {
  const stack = await startStack(team({ verifier: [read(), hangsOnce(verdict())] }), { processes: ["verifier"] });
  const run = await stack.submit({ task, workspace, policy: reviewed });
  await asked(stack, "verifier", 2);
  await replace(stack, stack.verifiers[0]);
  expect(await stack.settled(run)).toMatchObject({ status: "completed", result: { verdict: "pass" } });
  expect(turnsOf(stack, "verifier")).toEqual([1, 2, 2]);
});

test("a package that keeps killing its worker is given up, and a follow-up gets a fresh chance", async () => {
  let worker;
  const a = async ({ model, turn }) => {
    if (model === "strong") return [read(), report()][turn - 1];
    worker = replace(stack, await worker);
    return never();
  };
  const lead = [call("follow_up", { package: "a", message: "Try again", tier: "strong" }), answer()];
  const settings = { modelFast: "openai-compatible/weak", modelStrong: "openai-compatible/strong" };
  const stack = await startStack(team({ a, lead }), { ...killable, settings });
  [worker] = stack.workers;
  const run = await stack.run(solo());
  expect(await dataOf(stack, run, "package.stuck")).toMatchObject([{ package: "a", reason: "crashed" }]);
  expect(requestsOf(stack, "a").filter(({ model }) => model === "weak")).toHaveLength(4);
  expect(run.status).toBe("completed");
});
