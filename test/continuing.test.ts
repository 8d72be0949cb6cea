import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { audit, auditOf, auditors, batchOf, diligent, fileName, manyFiles } from "./support/audit.ts";
import { builder, CHECK, changed, edit, fix, job, patched } from "./support/builders.ts";
import { call } from "./support/scripted-model.ts";
import { startStack } from "./support/stack.ts";
import {
  answer,
  explorer,
  never,
  packageOf,
  plan,
  read,
  report,
  requestsOf,
  statuses,
  team,
  verdict,
  workspace,
} from "./support/team.ts";

const evidence = [{ claim: "The limit", source: "a.txt:1", quote: "The limit is 41." }];
const forget = (stack, script) => {
  stack.model.requests.length = 0;
  stack.model.setScript(script);
};

test("a follow-up question is one call, which sees the earlier answer and reports and may cite their evidence", async () => {
  const stack = await startStack(
    team({ lead: [answer({ answer: "It is 41." })], a: [read(), report({ result: "Set once.", evidence })] }),
  );
  const first = await stack.run({ task: "What is the limit?", workspace, plan: plan([explorer("a")]) });
  forget(stack, team({ lead: [answer({ answer: "Still 41.", citations: evidence })] }));
  const second = await stack.run({ from: first.id, task: "And is it ever changed?" });

  expect(second).toMatchObject({ status: "completed", from: first.id, usage: { modelCalls: 1, agents: 0 } });
  expect(second.result.citations).toMatchObject([{ source: "a.txt:1", backing: "quote found" }]);
  for (const words of ["What is the limit?", "It is 41.", "Set once.", "And is it ever changed?"])
    expect(stack.model.requests[0].text).toContain(words);

  // It stands alone once the run that it continues is gone.
  expect((await stack.http("DELETE", `/v1/runs/${first.id}`)).status).toBe(204);
  forget(stack, team({ lead: [read("b.txt"), answer()] }));
  expect((await stack.run({ from: second.id, task: "And retries?" })).status).toBe("completed");
  expect(stack.model.requests[1].text).toMatch(/What is the limit.*Still 41.*Set once.*back off twice/s);
});

test("with more budget the unfinished packages go on, and accepted edits are neither lost nor made again", async () => {
  const parts = { a: [fix, report()], b: [edit("src/name.js", "old", "new"), report()] };
  const stack = await startStack(team(parts));
  const first = await stack.run(
    job([builder("a", ["src/add.js"]), builder("b", ["src/name.js"], { dependsOn: ["a"] })], {
      caps: { modelCalls: 2 },
    }),
  );
  expect([first.status, statuses(first)]).toEqual(["partial", { a: "accepted", b: "partial" }]);

  forget(stack, team(parts));
  const second = await stack.run({ from: first.id, caps: { modelCalls: 50 } });
  expect(second).toMatchObject({
    status: "completed",
    title: first.title,
    result: { checks: [{ command: CHECK, passed: true }] },
  });
  expect(
    stack.model.requests.map((request) => (request.role === "worker" ? packageOf(request) : request.role)),
  ).toEqual(["b", "b", "lead"]);
  expect(changed(second)).toEqual(["src/add.js", "src/name.js"]);
  expect(readFileSync(join(await patched(stack, second), "src/add.js"), "utf8")).toContain("a + b");
});

test("unfinished packages of a plan that nobody approved wait, if the new run asks for approval", async () => {
  const parts = { a: [fix, report()], b: [edit("src/name.js", "old", "new"), report()] };
  const packages = [builder("a", ["src/add.js"]), builder("b", ["src/name.js"], { dependsOn: ["a"] })];
  const stack = await startStack(team(parts));
  const first = await stack.run(job(packages, { caps: { modelCalls: 2 } }));

  forget(stack, team({ ...parts, lead: [call("submit_plan", plan(packages)), answer()] }));
  const second = await stack.run({ from: first.id, caps: { modelCalls: 50 }, policy: { approvePlan: true } });
  expect(second).toMatchObject({ status: "waiting", waiting: { reason: "approval" } });
  expect(stack.model.requests.map(({ role }) => role)).toEqual(["lead"]);

  await stack.http("POST", `/v1/runs/${second.id}/approvals/${second.waiting.approval}`, { approved: true });
  const ended = await stack.settled(second);
  expect([ended.status, changed(ended)]).toEqual(["completed", ["src/add.js", "src/name.js"]]);
});

test("only the failed batches are done again, with no new task or through a plan that lists the package as it was", async () => {
  const stack = await startStack(
    auditors((request) =>
      batchOf(request).includes(fileName(30)) ? report({ status: "blocked" }) : diligent(request),
    ),
  );
  const first = await stack.run(auditOf(manyFiles(100)));
  expect(first.result.coverage).toMatchObject({ read: 75, unread: 25 });

  for (const [asked, lead] of [
    [{}, () => answer()],
    [{ task: "Finish it" }, ({ turn }) => (turn === 1 ? call("submit_plan", plan([audit()])) : answer())],
  ]) {
    forget(stack, auditors(diligent, lead));
    expect(await stack.run({ from: first.id, ...asked })).toMatchObject({
      status: "completed",
      result: { coverage: { read: 100, unread: 0 } },
    });
    expect(requestsOf(stack, "worker").map((request) => batchOf(request)[0])).toEqual([fileName(25), fileName(25)]);
    expect(requestsOf(stack, "lead").at(-1).text).toContain(`Clean from ${fileName(75)}`);
  }

  forget(stack, auditors());
  expect(await stack.run({ from: first.id, task: "So is it all clean?" })).toMatchObject({
    status: "partial",
    usage: { modelCalls: 1 },
  });
});

test("a change that failed its review is reviewed again, and its builder can be followed up", async () => {
  const findings = [{ severity: "major", criterion: "Wrong name", evidence: "It is old" }];
  const stack = await startStack(team({ a: [fix, report()], verifier: [verdict({ verdict: "fail", findings })] }));
  const first = await stack.run(job([builder("a")], { policy: { reviewFor: ["change"], repairs: 0 } }));
  expect(first.status).toBe("partial");
  expect(await stack.run({ from: first.id, task: "Call it done" })).toMatchObject({
    status: "partial",
    result: { verdict: "fail" },
  });

  forget(
    stack,
    team({
      lead: [call("follow_up", { package: "a", message: "Rename it" }), answer()],
      a: [edit("src/name.js", "old", "new"), report()],
    }),
  );
  const third = await stack.run({ from: first.id });
  expect([third.status, changed(third)]).toEqual(["completed", ["src/add.js", "src/name.js"]]);
  expect(requestsOf(stack, "lead")[0].text).toContain("Wrong name");
});

test("a run that is live, unknown or given other files cannot be continued, and a cancelled one can", async () => {
  const stack = await startStack(team({ lead: never }));
  const live = await stack.submit({ task: "Think" });
  const refusal = async (request) => (await stack.http("POST", "/v1/runs", request)).body.detail;
  expect(await refusal({ from: live.id })).toContain("from: has not ended");
  expect(await refusal({ from: "run_0" })).toContain("from: there is no run");
  await stack.cancel(live);
  expect(await refusal({ from: live.id, workspace })).toContain("workspace: cannot be given with `from`");
  stack.model.setScript(team());
  expect(await stack.run({ from: live.id })).toMatchObject({ status: "completed", title: "Think" });
});

test("a link that was made up is challenged again in the run that continues", async () => {
  const stack = await startStack(team({ lead: [answer({ answer: "It is [42](https://made.example/up)." })] }));
  const first = await stack.run({ task: "What is it? Answer with sources." });
  const second = await stack.run({ from: first.id });
  expect([first.status, second.status]).toEqual(["partial", "partial"]);
  expect(second.result.gaps.join()).toContain("https://made.example/up");
});

test("words that an earlier report gives from a file can be cited, if they really are in it", async () => {
  const stack = await startStack(team({ a: [read(), report({ result: "The limit is 41. The limit is 42." })] }));
  const first = await stack.run({ task: "What is the limit?", workspace, plan: plan([explorer("a")]) });
  for (const [quote, status] of [
    ["The limit is 41.", "completed"],
    ["The limit is 42.", "partial"],
  ]) {
    forget(stack, team({ lead: [answer({ citations: [{ ...evidence[0], quote }] })] }));
    expect((await stack.run({ from: first.id, task: "Where?" })).status).toBe(status);
  }
});

test("the user's plan outlasts a cancel before its approval, and a lower fan-out binds the work that starts again", async () => {
  const stack = await startStack(team({ worker: [report({ status: "blocked" })] }));
  const waiting = await stack.run({
    task: "Look",
    workspace,
    plan: plan([explorer("a"), explorer("b")]),
    policy: { approvePlan: true },
  });
  await stack.cancel(waiting);
  const stuck = await stack.run({ from: waiting.id, policy: { approvePlan: false } });
  expect(statuses(stuck)).toEqual({ a: "blocked", b: "blocked" });
  stack.model.setScript(team());
  expect(await stack.run({ from: stuck.id, caps: { fanout: 1 } })).toMatchObject({
    status: "completed",
    usage: { agents: 1 },
  });
});

test("leave to change tests that is given only in the continued run still brings a review", async () => {
  const stack = await startStack(team({ a: [edit("test/add.test.js", "3", "1"), report()] }));
  const first = await stack.run(job([builder("a")], { policy: { repairs: 0, reviewFor: [] } }));
  expect(first).toMatchObject({ status: "partial", result: { verification: { tier: "V1" } } });

  const second = await stack.run({ from: first.id, changesTests: "The test was wrong" });
  expect(second).toMatchObject({ status: "completed", result: { verdict: "pass", verification: { tier: "V2" } } });
});

test("a check that was the lead's must pass once the user's own plan names it", async () => {
  const lead = [call("submit_plan", plan([explorer("a")], { checks: [CHECK] })), answer()];
  const stack = await startStack(team({ lead, worker: [read("src/add.js"), report()] }));
  const first = await stack.run(job([], { plan: undefined, checks: undefined }));
  expect(first).toMatchObject({ status: "completed", result: { checks: [{ passed: false, required: false }] } });

  forget(stack, team({ worker: [read("src/add.js"), report()] }));
  const second = await stack.run({ from: first.id, plan: plan([explorer("b")], { checks: [CHECK] }) });
  expect(second).toMatchObject({ status: "partial", result: { checks: [{ passed: false, required: true }] } });
});
