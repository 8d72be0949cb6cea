import { openBackbone } from "@tutti/shared";
import { expect, onTestFinished, test } from "vitest";
import { builder, sh } from "../support/builders.ts";
import { startStack } from "../support/stack.ts";
import { explorer, gate, never, read, report, requestsOf, statuses, team } from "../support/team.ts";
import { dataOf, job, roomFor } from "./scenes.ts";

/** One worker, and the function that kills it and starts another, as a supervisor would. */
async function supervised(script) {
  const stack = await startStack(script, { processes: ["worker"] });
  let worker = Promise.resolve(stack.workers[0]);
  const crash = () => {
    worker = worker.then(async (old) => {
      await old.signal("SIGKILL");
      return stack.add("worker");
    });
    return worker;
  };
  return { stack, crash };
}

test("agents that share a process with one that keeps crashing it are not failed with it", async () => {
  // The innocents' calls outlast the first three crashes, so they show no progress either.
  const thirdCrash = gate();
  let crashes = 0;
  const poison = async () => {
    const isAlone = crashes === 3;
    await expect.poll(() => stack.model.inFlight).toBe(isAlone ? 1 : 3);
    const replaced = crash();
    if (++crashes === 3) await replaced.then(thirdCrash.open);
    return never();
  };
  const innocent = [(request) => (crashes < 3 ? never() : thirdCrash.before(read())(request)), report()];
  const { stack, crash } = await supervised(team({ poison, worker: innocent }));
  const run = await stack.run(
    job(
      ["a", "poison", "b"].map((id) => explorer(id)),
      { caps: roomFor(3) },
    ),
  );

  expect(await dataOf(stack, run, "package.stuck")).toMatchObject([{ package: "poison", reason: "crashed" }]);
  expect(statuses(run)).toMatchObject({ a: "accepted", b: "accepted" });
  expect([run.status, crashes]).toEqual(["partial", 4]);
});

test("a command that kills the process is given up on, though the model tries it again in other words", async () => {
  const a = ({ turn }) => sh(`sleep ${60 + turn}`);
  const { stack, crash } = await supervised(team({ a }));
  const run = await stack.submit(job([builder("a", ["a.txt"])]));
  const { runs, close } = await openBackbone("test", stack.settings);
  onTestFinished(close);
  await stack.reached(run, "package.started");
  const [{ agent }] = await dataOf(stack, run, "package.started");
  const started = async () => (await runs.journal(run.id, agent)).filter(({ kind }) => kind === "started");
  for (let commands = 1; commands <= 4; commands++) {
    await expect.poll(started).toHaveLength(commands);
    await crash();
  }
  await stack.settled(run);
  expect(await dataOf(stack, run, "package.stuck")).toMatchObject([{ package: "a", reason: "crashed" }]);
  expect(requestsOf(stack, "a")).toHaveLength(4);
});
