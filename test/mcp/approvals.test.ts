import { expect, test } from "vitest";
import { asked, dataOf, resultsIn, solo, together } from "../faults/scenes.ts";
import { call } from "../support/scripted-model.ts";
import { apiAt, startStack } from "../support/stack.ts";
import { never, read, report, requestsOf, team } from "../support/team.ts";
import { ledger } from "./servers.ts";

const pay = (to, amount, tool = "pay") => call(`bank__${tool}`, { to, amount });
const decide = (api, run, { approval }, body) => api.http("POST", `/v1/runs/${run.id}/approvals/${approval}`, body);
const resultsOf = (stack) => resultsIn(requestsOf(stack, "a").at(-1));

test("B07 each gated call has its own approval, which holds no worker and outlasts every process", async () => {
  const { settings, effects } = ledger();
  const a = [together(call("bank__balance"), pay("Ann", 5), pay("Bob", "7")), report()];
  const stack = await startStack(team({ a }), {
    settings: { ...settings, concurrency: 1 },
    processes: ["conductor", "worker"],
  });
  const run = await stack.run(solo());
  expect(run.waiting.calls).toMatchObject([
    { tool: "bank__pay", input: { to: "Ann", amount: 5 } },
    { tool: "bank__pay", input: { to: "Bob", amount: 7 } },
  ]);
  const [first, second] = run.waiting.calls;
  expect(first.approval).not.toBe(second.approval);

  // The worker has one place, and another run gets it.
  const other = { ...solo().plan.packages[0], id: "b", objective: "Objective <b>" };
  expect((await stack.run(solo({ plan: { goal: "Read", packages: [other] } }))).status).toBe("completed");

  await Promise.all([...stack.conductors, ...stack.workers].map((service) => service.signal("SIGKILL")));
  const [conductor] = await Promise.all([stack.add("conductor"), stack.add("worker")]);
  const api = apiAt(conductor.url);
  expect((await api.get(run)).waiting.calls).toEqual([first, second]);
  await decide(api, run, second, { approved: true });
  await decide(api, run, second, { approved: true });
  expect(effects()).toEqual([]);
  await decide(api, run, first, { approved: false, reason: "Ann has been paid" });

  expect((await api.settled(run)).status).toBe("completed");
  await decide(api, run, second, { approved: true });
  expect(effects()).toEqual(['pay {"to":"Bob","amount":7}']);
  expect(resultsOf(stack)).toEqual([
    expect.stringContaining("The balance is 100."),
    'Error: This call was not run: a person rejected it. Their reason: "Ann has been paid"',
    "<tutti-data>\nPaid 7 to Bob.\n</tutti-data>",
  ]);
  expect((await dataOf(api, run, "tool.finished")).map(({ ok }) => ok)).toEqual([true, false, true]);
});

test("000: an approval covers one outside action, and nothing is handed in before its result is seen", async () => {
  const { settings, effects } = ledger();
  const a = [together(pay("Ann", 5), read(), report()), pay("Ann", 5), report()];
  const stack = await startStack(team({ a }), { settings });
  const run = await stack.run(solo());
  await decide(stack, run, run.waiting, { approved: true });
  const again = await stack.settled(run);
  expect(again.waiting.approval).not.toBe(run.waiting.approval);
  expect(resultsOf(stack)).toEqual([
    expect.stringContaining("Paid 5"),
    expect.stringContaining("The limit is 41"),
    expect.stringContaining("first see what came of"),
  ]);

  await stack.reply(run, "Once is enough");
  expect((await stack.settled(run)).status).toBe("completed");
  expect(resultsOf(stack).at(-1)).toMatch(/rejected it.*Once is enough/);
  expect(effects()).toHaveLength(1);
});

test("a call that a crash cut off is not made again", async () => {
  const { settings, effects } = ledger();
  const a = [together(pay("Ann", 5, "pay-and-hang"), pay("Bob", 7)), report()];
  const stack = await startStack(team({ a }), { settings, processes: ["worker"] });
  const run = await stack.run(solo());
  for (const gated of run.waiting.calls) await decide(stack, run, gated, { approved: true });
  await expect.poll(effects).toHaveLength(1);
  await stack.workers[0].signal("SIGKILL");
  await stack.add("worker");

  await stack.reached(run, "run.finished");
  expect(effects()).toEqual(['pay-and-hang {"to":"Ann","amount":5}', 'pay {"to":"Bob","amount":7}']);
  expect(resultsOf(stack)).toEqual([expect.stringContaining("Outcome unknown"), expect.stringContaining("Paid 7")]);
});

test("the request's authorization frees only the tools that it names, and an unknown name is refused", async () => {
  const { settings, effects } = ledger();
  const a = [together(call("bank__pay", { to: "Ann" }), pay("Ann", 5), pay("Bob", 7, "pay-and-die"))];
  const stack = await startStack(team({ a }), { settings });
  const run = await stack.run(solo({ authorize: ["bank__pay"] }));
  expect(run.waiting.calls).toMatchObject([{ tool: "bank__pay-and-die" }]);
  expect(effects()).toEqual(['pay {"to":"Ann","amount":5}']);

  const { status, body } = await stack.http("POST", "/v1/runs", solo({ authorize: ["pay"] }));
  expect(status).toBe(400);
  expect(body.detail).toMatch(/authorize\[0\].*"bank__pay"/);
});

test("a server that dies or hangs leaves the outcome unknown, and is started again for the next call", async () => {
  const { settings, effects } = ledger({ seconds: 4 });
  const a = [together(pay("Ann", 1, "pay-and-die"), pay("Ann", 2, "pay-and-hang"), call("bank__balance")), report()];
  const stack = await startStack(team({ a }), { settings });
  const run = await stack.run(solo({ authorize: ["bank__pay-and-die", "bank__pay-and-hang"] }));

  expect(run.status).toBe("completed");
  expect(resultsOf(stack)).toEqual([
    expect.stringMatching(/"bank" failed: its process ended\. Outcome unknown/),
    expect.stringMatching(/did not answer within 4 s\. Outcome unknown/),
    expect.stringContaining("The balance is 100."),
  ]);
  expect(effects()).toHaveLength(2);
});

test("an agent that takes work up afresh is told what was sent for it, and repeats a call only knowingly", async () => {
  const { settings, effects } = ledger();
  const stack = await startStack(team({ a: [pay("Ann", 5), never] }), { settings });
  const authorize = ["bank__pay"];
  const first = await stack.submit(solo({ authorize }));
  await asked(stack, "a", 2);
  await stack.cancel(first);

  const again = call("bank__pay", { amount: 5, to: "Ann" });
  stack.model.setScript(team({ a: [together(again, again, pay("Bob", 7)), report({ status: "blocked" })] }));
  const second = await stack.run({ from: first.id, authorize });
  expect(requestsOf(stack, "a")[2].text).toMatch(/already sent these calls.*bank__pay .*Ann/s);
  expect(effects().map((line) => /Ann|Bob/.exec(line)[0])).toEqual(["Ann", "Bob"]);

  stack.model.setScript(team({ a: [again, again, report()] }));
  await stack.run({ from: second.id, authorize });
  expect(effects()).toHaveLength(3);
});

test("a conductor does not start with a grant to a role that does not exist", async () => {
  const stack = await startStack(team());
  await expect(stack.add("conductor", ledger({ roles: ["explorr"] }).settings)).rejects.toThrow(
    /mcpServers\.bank\.roles.*"explorr".*"explorer"/,
  );
});
