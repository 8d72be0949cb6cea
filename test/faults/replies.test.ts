import { expect, test } from "vitest";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";
import { answer, explorer, plan, read, report, requestsOf, team, workspace } from "../support/team.ts";
import { dataOf, job, resultsIn, reviewed, solo, task, turnsOf } from "./scenes.ts";

const good = plan([explorer("a")]);

test("B17 a plan in a code fence, after a sentence, is taken", async () => {
  const content = `Here is my plan.\n\`\`\`json\n${JSON.stringify(good, null, 2)}\n\`\`\``;
  const stack = await startStack(team({ lead: [{ content }, answer()] }));
  expect(await stack.run({ task, workspace })).toMatchObject({ status: "completed", packages: [{ id: "a" }] });
});

test("B17 a bare report is parsed whole, though its result holds a fence", async () => {
  const result = 'Run this:\n```bash\necho {"a":1}\n```';
  const stack = await startStack(team({ a: [read(), { content: JSON.stringify({ status: "complete", result }) }] }));
  expect((await stack.run(solo())).status).toBe("completed");
  expect(requestsOf(stack, "lead")[0].text).toContain(result);
});

const badPlans = [
  ["no role", [{ id: "a", objective: "Look" }], /packages\[0\]\.role/],
  ["an unknown role", [explorer("a", { role: "wizard" })], /unknown role "wizard"/],
  ["a cycle", [explorer("a", { dependsOn: ["b"] }), explorer("b", { dependsOn: ["a"] })], /cycle: "a", "b"/],
];

test.each(badPlans)("B17 a plan with %s gets the exact error, and can be mended", async (_, packages, error) => {
  const lead = [call("submit_plan", plan(packages)), call("submit_plan", good), answer()];
  const stack = await startStack(team({ lead }));
  expect((await stack.run({ task, workspace })).status).toBe("completed");
  expect(requestsOf(stack, "lead")[1].lastText).toMatch(error);
});

test.each(badPlans)("B17 a plan that keeps having %s ends the run after a few tries", async (_, packages) => {
  const stack = await startStack(team({ lead: [call("submit_plan", plan(packages))] }));
  expect((await stack.run({ task, workspace })).status).toBe("failed");
  expect(stack.model.requests.map(({ role }) => role)).toEqual(Array(4).fill("lead"));
});

const threeReads = [read("a.txt"), read("b.txt"), read("src/c.ts")];
const empties = [
  ["null", { content: null }],
  ["whitespace", { content: " \n\t" }],
  ["only reasoning", { reasoning: "It is 41, I think." }],
  ["a pointer to an earlier message", { content: "See my previous message." }],
];

test.each(empties)("B18 a worker whose reply is %s is asked again, with its history", async (_, empty) => {
  const stack = await startStack(team({ a: [...threeReads, empty, report()] }));
  expect(await stack.run(solo())).toMatchObject({ status: "completed", usage: { agents: 1 } });
  const again = requestsOf(stack, "a")[4];
  expect(again.lastText).toContain("submit_report");
  expect(resultsIn(again)).toHaveLength(3);
});

test.each(empties)("B18 a reply that stays %s blocks a worker, and is no verdict or answer", async (_, empty) => {
  const stack = await startStack(team({ a: [...threeReads, empty], verifier: [empty] }));
  const run = await stack.run(solo({ policy: reviewed }));
  expect(run).toMatchObject({ status: "partial", packages: [{ status: "blocked" }] });
  expect(turnsOf(stack, "a")).toEqual([1, 2, 3, 4, 5]);
  expect(run.result.verdict).toBeUndefined();
  expect(run.result.gaps.join()).toMatch(/not verified/i);

  stack.model.setScript(() => empty);
  expect((await stack.run({ task })).status).toBe("failed");
});

test.each([{ content: "Looks good. PASS." }, { content: '{"verdict":"pass"}' }, call("submit_verdict", {})])(
  "B18 prose or a verdict with nothing in it is never a pass (%#)",
  async (reply) => {
    const stack = await startStack(team({ verifier: [reply] }));
    const run = await stack.run({ task, workspace, policy: reviewed });
    expect([run.status, run.result.verdict]).toEqual(["partial", undefined]);
  },
);

const json = '{"name":"read_file","arguments":{"path":"a.txt"}}';
const printed = [
  json,
  `<tool_call>${json}</tool_call>`,
  "<tool_call><function=read_file><parameter=path>a.txt</parameter></function></tool_call>",
];

test.each(printed)("B22 a printed call is recovered: %s", async (content) => {
  const stack = await startStack(team({ a: [{ content }, report()] }));
  expect((await stack.run(solo())).status).toBe("completed");
  expect(requestsOf(stack, "a")[1].lastText).toContain("limit is 41");
});

test.each(printed)("B22 a printed call meets the same role checks: %s", async (content) => {
  const stack = await startStack(team({ worker: [{ content }, report({ status: "blocked" })] }));
  await stack.run(job([explorer("a", { role: "scout" }), explorer("b", { reads: ["src"] })]));
  expect(requestsOf(stack, "a")[1].lastText).toContain("no such tool");
  expect(requestsOf(stack, "b")[1].lastText).toContain("outside your package's scope");
});

test.each([...printed, `I will read it.\n${printed[1]}`, `<tool_call>${json}`])(
  "B22 a printed call is never the answer: %s",
  async (content) => {
    const stack = await startStack(() => ({ content }));
    expect((await stack.run({ task })).status).toBe("failed");
  },
);

test("B22 control: a report or an answer that quotes a call runs nothing", async () => {
  const quoting = `The file holds ${printed[1]} as an example.`;
  const stack = await startStack(
    team({ a: [read("b.txt"), report({ result: printed[1] })], lead: [{ content: quoting }] }),
  );
  const run = await stack.run(solo());
  expect(run).toMatchObject({ status: "completed", result: { answer: quoting } });
  expect(await dataOf(stack, run, "tool.finished")).toMatchObject([{ target: "b.txt" }]);
});
