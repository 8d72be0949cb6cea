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

test("a rolling restart lets a command and a run of the checks end, and repeats neither", async () => {
  const checks = ["sleep 3", "true"];
  const a = [building.sh("sleep 2; echo made > src/new.js"), report()];
  const stack = await startStack(team({ a }), { settings: { stopSeconds: 30 } });
  const { bus, runs, close } = await openBackbone("test", stack.settings);
  onTestFinished(close);
  const run = await stack.submit(building.solo({ checks }));
  await stack.reached(run, "model.finished");
  const [{ agent }] = await dataOf(stack, run, "package.started");
  await expect.poll(async () => (await runs.journal(run.id, agent)).at(-1).kind, { interval: 20 }).toBe("started");
  expect((await bus.depths()).checks.active).toBe(1);
  await Promise.all([stack.workers[0].stop(), stack.verifiers[0].stop()]);
  expect((await bus.depths()).checks).toEqual({ waiting: 0, active: 0, delayed: 0 });

  await Promise.all([stack.add("worker"), stack.add("verifier")]);
  const ended = await stack.settled(run);
  expect([ended.status, building.changed(ended)]).toEqual(["completed", ["src/new.js"]]);
  expect(turnsOf(stack, "a")).toEqual([1, 2]);
  expect(await stack.events(run, "agent.recovered")).toEqual([]);
});
