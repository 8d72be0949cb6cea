import { expect, test } from "vitest";
import { builder, CHECK, changed, edit, fix, job, sh, solo } from "../support/builders.ts";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";
import { answer, explorer, gate, plan, read, report, statuses, verdict, workspace } from "../support/team.ts";
import { askedOf, cast, dataOf, download, speakers, submits } from "./cast.ts";

const asking = (more) => ({ task: "Explain the limit", workspace, ...more });
const given = (...packages) => asking({ plan: plan(packages) });
const explorers = (ids, more) => [...ids].map((id) => explorer(id, more));
const refusals = async (stack, run) => (await dataOf(stack, run, "plan.rejected")).flatMap(({ reasons }) => reasons);

test("000: four workers are the hard cap, and the verifier is one of them", async () => {
  const lead = [submits(plan(explorers("abcd"))), submits(plan(explorers("abc"))), submits(plan(explorers("d")))];
  const stack = await startStack(cast({ lead: [...lead, answer({ risk: "med" })] }));
  const run = await stack.run(asking());
  expect(await refusals(stack, run)).toEqual([
    expect.stringContaining("room for 3: caps.agents is 4, 1 kept for the reviewer"),
    expect.stringContaining("room for 0"),
  ]);
  expect(run).toMatchObject({ usage: { agents: 4 }, result: { verdict: "pass" } });
});

test("000: independent readers run side by side, three at once", async () => {
  const held = gate();
  const stack = await startStack(cast({ worker: [held.before(read()), report()] }));
  const run = await stack.submit({ ...given(...explorers("abcd")), policy: { verification: "V1" } });
  await expect.poll(() => speakers(stack)).toHaveLength(3);
  expect(statuses(await stack.get(run)).d).toBe("pending");
  held.open();
  expect(await stack.settled(run)).toMatchObject({ status: "completed", usage: { agents: 4 } });
});

test("000: the hierarchy is flat, and a worker can neither delegate nor contact the user", async () => {
  const stack = await startStack(
    cast({
      lead: [submits(plan([explorer("o", { role: "orchestrator" })])), submits(plan([explorer("a")])), answer()],
      a: [submits(plan([explorer("child")])), call("ask_user", { question: "May I?" }), read(), report()],
    }),
  );
  const run = await stack.run(asking());
  expect(await refusals(stack, run)).toEqual([expect.stringContaining("caps.depth is 1")]);
  expect([run.status, statuses(run)]).toEqual(["completed", { a: "accepted" }]);
  expect(await stack.events(run, "run.waiting")).toEqual([]);
});

test("000: work is not delegated to a worker that lacks the means, nor with a cycle or a missing input", async () => {
  const packages = [builder("a"), explorer("b", { role: "specialist", dependsOn: ["b", "nothing"] })];
  const stack = await startStack(cast());
  const { status, body } = await stack.http("POST", "/v1/runs", { task: "Mend it", plan: plan(packages) });
  expect(status).toBe(400);
  expect(body.errors.map(({ message }) => message).join()).toMatch(/depends on "nothing".*cycle.*no workspace/s);
  expect(stack.model.requests).toEqual([]);
});

test("000: a brief stands alone, under a role's name that is adapted to the task", async () => {
  const terms = {
    role: "api-explorer",
    context: "Try line 2",
    reads: ["a.txt"],
    excludes: ["src"],
    acceptance: ["A sum"],
  };
  const planned = submits(plan([explorer("a", terms)], { constraints: ["As of May"] }));
  const stack = await startStack(cast({ lead: [{ ...planned, content: "My own thoughts." }, answer()] }));
  await stack.run(asking());
  const [{ text, body }] = askedOf(stack, "a");
  expect(text).toMatch(
    /You are an explorer.*Explain the limit.*As of May.*as api-explorer.*Objective <a>.*Try line 2.*- a.txt.*- src.*A sum/s,
  );
  expect(text).not.toContain("My own thoughts.");
  const { properties } = body.tools.find((tool) => tool.function.name === "submit_report").function.parameters;
  expect(Object.keys(properties)).toEqual(expect.arrayContaining(["status", "result", "evidence", "risks", "next"]));
});

test("000: the lead keeps its model, and a worker gets the fast one unless its package needs the strong", async () => {
  const [modelLead, modelFast, modelStrong] = ["best", "cheap", "dear"].map((name) => `openai-compatible/${name}`);
  const stack = await startStack(cast(), { settings: { modelLead, modelFast, modelStrong } });
  await stack.run(given(explorer("a"), explorer("b", { tier: "strong" })));
  expect(["lead", "a", "b"].map((part) => askedOf(stack, part)[0].model)).toEqual(["best", "cheap", "dear"]);
});

test("000: a worker's command can reach nothing outside, and is given no secret", async () => {
  const a = [
    () => sh(`env; node -e 'fetch("${stack.model.url}").then(() => 0, () => 1).then(process.exit)'; echo "fetch=$?"`),
    report(),
  ];
  const stack = await startStack(cast({ a }), { settings: { modelKey: "key-of-the-operator" }, processes: ["worker"] });
  await stack.run(given(explorer("a")));
  const { lastText } = askedOf(stack, "a")[1];
  expect(lastText).toMatch(/PATH=.*fetch=1/s);
  expect(lastText).not.toContain("key-of-the-operator");
});

test("000: a file has one writer at a time, and the lead sees every change before it answers", async () => {
  const rename = (old, name) => [edit("src/name.js", old, name), report()];
  const stack = await startStack(cast({ a: rename("old", "one"), b: rename("one", "two") }));
  const run = await stack.run(job([builder("a", ["src"]), builder("b", ["src/name.js"])], { checks: ["true"] }));
  expect(speakers(stack).join(" ")).toBe("a a b b lead");
  expect(askedOf(stack, "lead")[0].text).toContain('+export const name = "two";');
  expect(await download(stack, run, "patch")).toContain('"two"');
});

test("000: a made-up citation, an unexplained change and a check that was not run are rejected", async () => {
  const claims = {
    evidence: [{ claim: "It adds", source: "src/add.js", quote: "return the sum of both" }],
    changes: ["src/name.js"],
    checks: [{ command: CHECK, passed: true }],
  };
  const stack = await startStack(cast({ a: [read("src/add.js"), fix, report(claims)] }));
  const run = await stack.run(solo());
  expect((await dataOf(stack, run, "package.challenged"))[0].claims).toHaveLength(3);
  expect([run.status, statuses(run), changed(run)]).toEqual(["partial", { a: "failed" }, []]);
});

test("000: a failed package is not asked for again in the same words", async () => {
  const stack = await startStack(
    cast({ a: [report({ status: "blocked" })], lead: [submits(plan(explorers("a"))), answer()] }),
  );
  const run = await stack.run(given(explorer("a")));
  expect(await refusals(stack, run)).toEqual([expect.stringContaining("asks for it in the same way")]);
  expect(run).toMatchObject({ status: "partial", usage: { agents: 1 } });
});

test("000: objective checks come first, then the lead, and a verifier only when warranted", async () => {
  const stack = await startStack(cast({ a: [fix, report()] }));
  const sufficient = await stack.run(solo());
  expect(sufficient).toMatchObject({ status: "completed", result: { checks: [{ command: CHECK, passed: true }] } });
  expect(speakers(stack).join(" ")).toBe("a a lead");

  stack.model.setScript(cast({ a: [fix, report()], lead: [answer({ risk: "high" })] }));
  const events = await stack.events(await stack.run(solo()));
  const last = (wanted) => events.findLastIndex(({ type }) => type === wanted);
  expect(speakers(stack).slice(3).join(" ")).toBe("a a lead verifier");
  expect(last("check.finished")).toBeLessThan(last("review.started"));
});

test("000: a failed check is repaired and run again, and one that still fails is never concealed", async () => {
  const tries = ["a * b", "a / b", "a % b"];
  const a = tries.flatMap((sum, place) => [edit("src/add.js", tries[place - 1] ?? "a - b", sum), report()]);
  const stack = await startStack(cast({ a, lead: [answer({ answer: "All is well." })] }));
  const run = await stack.run(solo());
  expect(askedOf(stack, "a")).toHaveLength(6);
  expect(run).toMatchObject({ status: "partial", result: { checks: [{ passed: false }] } });
  expect(run.result.gaps.join()).toContain(CHECK);
});

test.each([
  ["blocker", "partial"],
  ["major", "partial"],
  ["minor", "completed"],
  ["note", "completed"],
])("000: a verdict's findings have a severity, and a %s one leaves the run %s", async (severity, status) => {
  const findings = [{ severity, criterion: "Soundness", evidence: "It is thin", correction: "Say more" }];
  const stack = await startStack(cast({ verifier: [verdict({ findings })] }));
  const run = await stack.run({ task: "Explain", policy: { verification: "V2" } });
  expect(run).toMatchObject({ status, result: { findings } });
});

test.each([
  ["drops", [], "partial"],
  ["replaces", [explorer("c")], "completed"],
])("000: the user's plan binds the lead: it %s an unfinished package", async (_, instead, status) => {
  const lead = [submits(plan([explorer("a"), ...instead])), answer()];
  const stack = await startStack(cast({ b: [report({ status: "blocked" })], lead }));
  const run = await stack.run(given(explorer("a"), explorer("b", { dependsOn: ["a"] })));
  expect(run.status).toBe(status);
  expect(run.result.gaps.some((gap) => gap.includes('The plan that you gave asks for "b"'))).toBe(status === "partial");
});
