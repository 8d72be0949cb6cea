import { expect, test } from "vitest";
import { asked, explorers, freshRead, job, roomFor, solo, task, turnsOf } from "./faults/scenes.ts";
import { startStack } from "./support/stack.ts";
import { answer, explorer, packageOf, read, report, requestsOf, team, workspace } from "./support/team.ts";

const PLACES = 4;

/** Agents that go on for as long as the test lets them. */
function tireless(last) {
  const part = (request) => (part.isTired && request.turn > 1 ? last : { ...freshRead(request), delayMs: 150 });
  return part;
}
const crowd = (packages) => job(packages, { caps: { ...roomFor(packages.length), turns: 500, modelCalls: 10_000 } });

test("a tenant whose long agents fill every place makes room for another, and repeats nothing for it", async () => {
  const worker = tireless(report());
  const stack = await startStack(team({ worker, a: [read(), report()] }), {
    settings: { concurrency: PLACES },
    workers: 2,
  });
  const [flood, owl] = await Promise.all([stack.tenant("flood"), stack.tenant("owl")]);
  const specialists = ["s1", "s2", "s3", "s4", "s5"].map((id) => explorer(id, { role: "specialist" }));
  const packages = [...explorers(60), ...specialists];
  const flooding = await flood.submit(crowd(packages));
  await asked(stack, "worker", 8 * PLACES);
  // Alone, it has the whole fleet, and none of its agents has had to give way.
  expect(stack.model.mostInFlight).toBe(2 * PLACES);
  expect(new Set(requestsOf(stack, "worker").map(packageOf)).size).toBe(2 * PLACES);

  expect((await owl.run(solo())).status).toBe("completed");
  worker.isTired = true;
  expect((await flood.settled(flooding)).status).toBe("completed");
  for (const { id } of packages) expect(turnsOf(stack, id)).toEqual(turnsOf(stack, id).map((_, place) => place + 1));
  expect(await flood.events(flooding, "agent.recovered")).toEqual([]);
});

test("two tenants that both flood end up with half of the places each", async () => {
  const stack = await startStack(team({ worker: tireless() }), { settings: { concurrency: PLACES } });
  const [early, late] = await Promise.all([stack.tenant("early"), stack.tenant("late")]);
  await early.submit(crowd(explorers(30)));
  await asked(stack, "worker", PLACES);
  await late.submit(crowd(explorers(30).map(({ id }) => explorer(`late-${id}`))));
  const atWork = () => [...new Set(requestsOf(stack, "worker").slice(-40).map(packageOf))];
  await expect
    .poll(() =>
      atWork()
        .map((id) => id.startsWith("late"))
        .sort(),
    )
    .toEqual([false, false, true, true]);
});

test("leads give way too", async () => {
  const busy = tireless();
  const lead = (request) => (request.text.includes("Say hello") ? answer() : busy(request));
  const stack = await startStack(team({ lead }), { settings: { concurrency: 1 } });
  const [flood, owl] = await Promise.all([stack.tenant("flood"), stack.tenant("owl")]);
  await Promise.all([1, 2, 3].map(() => flood.submit({ task, workspace, caps: { turns: 500 } })));
  await asked(stack, "lead");
  expect((await owl.run({ task: "Say hello" })).status).toBe("completed");
});

test("an agent that must wait long to try again gives up its place, and its attempts still count", async () => {
  const busy = { status: 503, headers: { "retry-after": "6" }, body: { error: { message: "Busy" } } };
  const stack = await startStack(team({ a: [busy] }), { settings: { concurrency: 1, modelRetries: 1 } });
  const [flood, owl] = await Promise.all([stack.tenant("flood"), stack.tenant("owl")]);
  const failing = await flood.submit(solo());
  await flood.reached(failing, "model.retrying");
  expect((await owl.run(job([explorer("b")]))).status).toBe("completed");
  await flood.settled(failing);
  const order = requestsOf(stack, "worker").map(packageOf);
  expect([order.slice(0, 2), turnsOf(stack, "a")]).toEqual([
    ["a", "b"],
    [1, 1],
  ]);
});
