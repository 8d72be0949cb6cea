import { startWorker } from "@tutti/worker";
import { expect, onTestFinished, test } from "vitest";
import { builder, CHECK, fix, project } from "./support/builders.ts";
import { startStack } from "./support/stack.ts";
import { explorer, gate, never, plan, read, report, requestsOf, team, workspace } from "./support/team.ts";

const settings = { missingRoleSeconds: 2 };
const reading = { task: "Explain", workspace, plan: plan([explorer("a")]) };
const writing = { task: "Fix the tests", workspace: project, checks: [CHECK], plan: plan([builder("a")]) };
const missing = async (stack, run) => (await stack.events(run, "role.missing")).map(({ data }) => data);

test("000: a read-only package whose role has no worker is done by the conductor, until one appears", async () => {
  const stack = await startStack(team(), { settings, workers: 0 });
  const alone = await stack.run(reading);
  expect(alone.status).toBe("completed");
  expect(await missing(stack, alone)).toMatchObject([{ role: "explorer", package: "a", doneByConductor: true }]);

  await stack.add("worker");
  const several = { ...reading, plan: plan(["a", "b", "c"].map((id) => explorer(id))) };
  await expect.poll(async () => missing(stack, await stack.run(several))).toEqual([]);
});

test("000: a writing package waits, with one event that names the missing role", async () => {
  const stack = await startStack(team({ a: [fix, report()] }), { settings, workers: 0, conductors: 2 });
  const explorers = await startWorker(stack.settings, { roles: ["explorer"] });
  onTestFinished(() => explorers.stop());
  const run = await stack.submit(writing);
  await stack.reached(run, "role.missing");
  expect(requestsOf(stack, "a")).toEqual([]);

  await stack.add("worker");
  expect((await stack.settled(run)).status).toBe("completed");
  expect(await missing(stack, run)).toMatchObject([{ role: "builder", package: "a", doneByConductor: false }]);
});

test("000: checks wait for a verifier, and say so", async () => {
  const stack = await startStack(team({ a: [fix, report()] }), { settings, verifiers: 0 });
  const run = await stack.submit(writing);
  await stack.reached(run, "role.missing");
  expect((await missing(stack, run))[0]).toMatchObject({ role: "checks", doneByConductor: false });

  await stack.add("verifier");
  expect((await stack.settled(run)).status).toBe("completed");
});

test("000: the conductor goes on with a package that the last worker died on", async () => {
  const stack = await startStack(team({ a: [read(), never] }), { settings, processes: ["worker"] });
  const run = await stack.submit(reading);
  await expect.poll(() => requestsOf(stack, "a").length).toBe(2);
  await stack.workers[0].signal("SIGKILL");
  stack.model.setScript(team());

  expect((await stack.settled(run)).status).toBe("completed");
  expect(await missing(stack, run)).toMatchObject([{ role: "explorer", doneByConductor: true }]);
});

test("000: a role whose worker is only busy is not missing", async () => {
  const held = gate();
  const stack = await startStack(team({ a: [read(), held.before(report())] }), { settings, verifiers: 0 });
  const busy = await stack.submit(reading);
  // That another role is found missing shows that enough time has passed.
  await stack.reached(await stack.submit(writing), "role.missing");
  held.open();

  expect((await stack.settled(busy)).status).toBe("completed");
  expect(await missing(stack, busy)).toEqual([]);
});
