import { setTimeout as sleep } from "node:timers/promises";
import { openBackbone } from "@tutti/shared";
import { expect, onTestFinished, test } from "vitest";
import * as building from "../support/builders.ts";
import { apiAt, startStack } from "../support/stack.ts";
import { answer, gate, read, report, requestsOf, team, verdict } from "../support/team.ts";
import { asked, dataOf, hangsOnce, logged, reviewed, slowFiles, slowSearch, solo, turnsOf } from "./scenes.ts";

test.each([
  ["conductor", "lead", answer()],
  ["worker", "worker", report()],
  ["verifier", "verifier", verdict()],
])("SIGTERM lets a %s finish its model call, and none is repeated", async (kind, role, last) => {
  const held = gate();
  const script = team({ [role]: [held.before(read()), last] });
  const stack = await startStack(script, { processes: [kind], settings: { stopSeconds: 30 } });
  const [leaving] = stack[`${kind}s`];
  const run = await stack.submit(solo({ policy: reviewed }));
  await asked(stack, role);
  const exited = leaving.signal("SIGTERM");
  await logged(leaving, "stopping");
  const next = await stack.add(kind);
  held.open();
  expect(await exited).toBe(0);

  const api = apiAt(next.url ?? stack.url);
  const { status, usage } = await api.settled(run);
  expect([status, usage.forfeitedTokens]).toEqual(["completed", undefined]);
  expect(turnsOf(stack, role)).toEqual([1, 2]);
  expect(await api.events(run, "agent.recovered")).toEqual([]);
});

test("a stop cuts off a model call that outlasts stopSeconds, and another worker makes it again", async () => {
  const stack = await startStack(team({ a: [hangsOnce(read()), report()] }));
  const run = await stack.submit(solo());
  await asked(stack, "a");
  await stack.workers[0].stop();
  await requestsOf(stack, "a")[0].closed;
  await stack.add("worker");
  expect((await stack.settled(run)).status).toBe("completed");
  expect(await stack.events(run, "agent.recovered")).toEqual([]);
});

test("a tool that a stop cuts off leaves no result, and is run again", async () => {
  const stack = await startStack(team({ a: [slowSearch, read(), report()] }), { settings: { stopSeconds: 0.01 } });
  const run = await stack.submit(solo({ workspace: slowFiles(25) }));
  await stack.reached(run, "model.finished");
  await stack.workers[0].stop();
  expect(await stack.events(run, "tool.finished")).toEqual([]);
  await stack.add("worker");
  expect((await stack.settled(run)).status).toBe("completed");
  expect(requestsOf(stack, "a")[1].lastText).toMatch(/No match|stopped after/);
});

async function startWatched(script) {
  const stack = await startStack(script, { settings: { stopSeconds: 30 } });
  const backbone = await openBackbone("test", stack.settings);
  onTestFinished(backbone.close);
  return { stack, ...backbone };
}

test("a stop lets a command end, and another worker goes on with what it made", async () => {
  const { stack, runs } = await startWatched(team({ a: [building.sh("sleep 1; echo made > new.txt"), report()] }));
  const run = await stack.submit(building.solo({ checks: undefined }));
  await stack.reached(run, "model.finished");
  const [{ agent }] = await dataOf(stack, run, "package.started");
  await expect.poll(() => runs.journal(run.id, agent), { interval: 10 }).toContainEqual({ kind: "started" });
  await stack.workers[0].stop();
  await stack.add("worker");
  expect(building.changed(await stack.settled(run))).toEqual(["new.txt"]);
  expect(turnsOf(stack, "a")).toEqual([1, 2]);
});

test("a stop lets a run of the checks end, so that none is run again", async () => {
  const { stack, bus } = await startWatched(team({ a: [building.fix, report()] }));
  const run = await stack.submit(building.solo({ checks: ["sleep 1", building.CHECK] }));
  const queued = async () => bus.jobs("checks", await bus.unfinished("checks"));
  const isChecking = async () =>
    (await queued()).some(({ task }) => task === "run") && (await bus.depths()).checks.waiting === 0;
  await expect.poll(isChecking, { interval: 10 }).toBe(true);
  const { agent, number } = (await queued()).find(({ task }) => task === "run");
  // A job that is taken but not yet begun would rightly be handed back.
  await sleep(300);
  await stack.verifiers[0].stop();
  expect(await queued()).not.toContainEqual(expect.objectContaining({ agent, number }));
  await stack.add("verifier");
  expect((await stack.settled(run)).status).toBe("completed");
});
