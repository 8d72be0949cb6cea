import { expect, test } from "vitest";
import { builder, CHECK, changed, edit, fix, project, write } from "../support/builders.ts";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";
import { answer, explorer, gate, plan, read, report, statuses, workspace } from "../support/team.ts";
import { askedOf, builds, cast, dataOf, download, speakers, specification, submits } from "./cast.ts";

const phased = (more) => ({ task: "Explain the limit", workspace, policy: "phased", ...more });
const blocked = report({ status: "blocked", result: "The file is locked." });
const followUp = (more) => call("follow_up", { package: "a", message: "Start from b.txt", ...more });
const started = async (stack, run) => (await dataOf(stack, run, "package.started")).map((data) => data.package);
const named = (base, ...names) =>
  Object.fromEntries(names.map((name) => [name, { extends: base, description: name, prompt: `Act as ${name}.` }]));

test("001: a group's items run together, and the next group waits for all of them", async () => {
  const [quick, slow] = [gate(), gate()];
  const stack = await startStack(cast({ a: [quick.before(read()), report()], b: [slow.before(read()), report()] }));
  const items = [
    explorer("a", { group: "A" }),
    explorer("c", { group: "B", dependsOn: ["a"] }),
    explorer("b", { group: "A" }),
  ];
  const run = await stack.submit(phased({ plan: plan(items) }));
  await expect.poll(() => speakers(stack).toSorted()).toEqual(["a", "b"]);
  quick.open();
  await stack.reached(run, "package.accepted");
  expect(await started(stack, run)).toEqual(["a", "b"]);
  slow.open();
  expect((await stack.settled(run)).status).toBe("completed");
  expect(await started(stack, run)).toEqual(["a", "b", "c"]);
});

test.each([
  ["phased", ["a", "b"]],
  ["adaptive", ["a", "b", "c"]],
])("001: with no groups named, depth is a barrier only where the schedule says so (%s)", async (policy, expected) => {
  const slow = gate();
  const stack = await startStack(cast({ b: [slow.before(read()), report()] }));
  const items = [explorer("a"), explorer("b"), explorer("c", { dependsOn: ["a"] })];
  const run = await stack.submit(phased({ policy, plan: plan(items) }));
  await stack.reached(run, "package.accepted");
  expect(await started(stack, run)).toEqual(expected);
  slow.open();
  expect((await stack.settled(run)).status).toBe("completed");
});

test("001: outputs are passed to the items that depend on them, and to no others", async () => {
  const finds = (result) => [read(), report({ result })];
  const stack = await startStack(cast({ a: finds("Apples."), b: finds("Bananas.") }));
  const c = explorer("c", { dependsOn: ["a"], context: "Mind the fruit", acceptance: ["A list of fruit"] });
  await stack.run(phased({ plan: plan([explorer("a"), explorer("b"), c]) }));
  const [{ text }] = askedOf(stack, "c");
  for (const words of ["Apples.", "Mind the fruit", "A list of fruit"]) expect(text).toContain(words);
  expect(text).not.toContain("Bananas.");
  expect(askedOf(stack, "lead")[0].text).toMatch(/Apples.*Bananas/s);
});

test("001: a later group starts from the files of all earlier ones", async () => {
  const stack = await startStack(cast({ a: builds("x.txt", "from the first\n"), c: [read("x.txt"), report()] }));
  const items = [builder("a", ["x.txt"], { group: "1" }), explorer("b", { group: "2" }), explorer("c", { group: "3" })];
  expect((await stack.run(phased({ plan: plan(items) }))).status).toBe("completed");
  expect(askedOf(stack, "c")[1].lastText).toContain("from the first");
});

test("001: within a group, items that feed each other or change the same file take turns", async () => {
  const a = [edit("a.txt", "41", "42"), report()];
  const stack = await startStack(cast({ a, b: [edit("a.txt", "42", "43"), report()] }));
  const items = [builder("a", ["a.txt"]), builder("b", ["a.txt"]), explorer("c", { dependsOn: ["b"] })];
  const run = await stack.run(phased({ plan: plan(items.map((item) => ({ ...item, group: "A" }))) }));
  expect(speakers(stack).join(" ")).toBe("a a b b c c lead");
  expect(await download(stack, run, "patch")).toContain("+The limit is 43.");
});

test("001: a plan whose item depends on a later group is refused before any work", async () => {
  const backwards = plan([explorer("a", { group: "A", dependsOn: ["b"] }), explorer("b", { group: "B" })]);
  const stack = await startStack(cast({ lead: [submits(backwards), submits(plan([explorer("a")])), answer()] }));
  const refused = await stack.http("POST", "/v1/runs", phased({ plan: backwards }));
  expect(refused.body.detail).toContain("in a later group");
  expect((await stack.run(phased())).status).toBe("completed");
  expect(speakers(stack).join(" ")).toBe("lead lead a a lead");
  expect(askedOf(stack, "lead")[1].lastText).toContain("in a later group");
});

test("001: a failed item is retried with a clearer brief, while the next group waits", async () => {
  const stack = await startStack(cast({ a: [read(), blocked, report()], lead: [followUp(), answer()] }));
  const run = await stack.run(phased({ plan: plan([explorer("a", { group: "A" }), explorer("b", { group: "B" })]) }));
  expect(run.status).toBe("completed");
  expect(speakers(stack).join(" ")).toBe("a a lead a b b lead");
  expect(askedOf(stack, "a")[2].lastText).toContain("Start from b.txt");
});

test("001: retry, then fallback to the lead, then escalation to the user with the details", async () => {
  const lead = [followUp(), followUp(), followUp({ byLead: true }), answer({ status: "partial" })];
  const stack = await startStack(cast({ a: [blocked], lead }));
  const run = await stack.run(phased({ plan: plan([explorer("a"), explorer("b", { dependsOn: ["a"] })]) }));
  expect(askedOf(stack, "lead")[2].lastText).toMatch(/has had its follow-up.*byLead/);
  expect((await dataOf(stack, run, "package.started")).map(({ byLead }) => byLead)).toEqual([false, true]);
  expect(askedOf(stack, "a").map(({ turn }) => turn)).toEqual([1, 2, 1]);
  expect(run.status).toBe("partial");
  expect(statuses(run)).toEqual({ a: "blocked", b: "cancelled" });
  expect(await download(stack, run, "report")).toMatch(
    /id="a"[^>]*status="blocked">\s*<output_summary>The file is locked.*<warnings>.*"a" was not accepted/s,
  );
});

test("001: items that do not need a failed one can go on without it", async () => {
  const [a, b] = [explorer("a", { group: "A" }), explorer("b", { group: "B" })];
  const stack = await startStack(cast({ a: [blocked], lead: [submits(plan([b])), answer()] }));
  const run = await stack.run(phased({ plan: plan([a, b]) }));
  expect(statuses(run)).toEqual({ a: "blocked", b: "accepted" });
  expect(run.status).toBe("partial");
  expect(run.result.gaps).toContainEqual(expect.stringContaining('Package "a" was not accepted'));
});

test("001: an item that claims a deliverable that it did not make is not accepted", async () => {
  const stack = await startStack(cast({ a: [report({ changes: ["Wrote x.txt"] })] }));
  const run = await stack.run(phased({ plan: plan([builder("a", ["x.txt"])]) }));
  expect(run.status).toBe("partial");
  expect(statuses(run)).toEqual({ a: "failed" });
});

test("001: the combined work is checked, and repaired once", async () => {
  const a = [write("src/x.js", "1\n"), report(), write("src/x.js", "2\n"), report(), fix, report()];
  const stack = await startStack(cast({ a }));
  const run = await stack.run(phased({ workspace: project, checks: [CHECK], plan: plan([builder("a", ["src"])]) }));
  expect(run.status).toBe("partial");
  expect(await dataOf(stack, run, "repair.started")).toEqual([{ repair: 1 }]);
});

const item = (id, group, role, dependencies) => `
    <item id="${id}" parallel_group="${group}">
      <description>Objective &lt;${id}&gt;</description>
      <sub_agent>${role}</sub_agent>
      <dependencies>${dependencies}</dependencies>
      <inputs>Material for ${id}</inputs>
      <expected_output>Product of ${id}</expected_output>
    </item>`;

const XML = `<orchestration_plan>
  <task_summary>Write up the limits</task_summary>
  <work_items>${item(3, "B", "Writer", "1, 2")}${item(1, "A", "surveyor", "none")}${item(2, "A", "writer", "none")}
  </work_items>
  <execution_order>
    <parallel_group name="A" items="1, 2"/>
    <parallel_group name="B" items="3" after="A"/>
  </execution_order>
</orchestration_plan>`;

test.each([
  ["clean", XML],
  ["fenced, with a BOM and CRLF", `\uFEFF\`\`\`xml\n${XML}\n\`\`\`\n`.replaceAll("\n", "\r\n")],
])("001: an XML plan goes in, and an XML result comes out (%s)", async (_, text) => {
  const script = cast({
    1: [read(), report({ result: "The limit is < 42." })],
    2: builds("notes.md"),
    3: [edit("a.txt", "41", "42"), report()],
    lead: [answer({ answer: "Written up.", gaps: ["Nobody has proofread it."], next: ["Publish it."] })],
  });
  const roles = { ...named("explorer", "surveyor"), ...named("builder", "writer") };
  const stack = await startStack(script, { settings: { roles } });
  const run = await stack.run(phased({ plan: text }));
  expect(run.status).toBe("completed");
  expect(await started(stack, run)).toEqual(["1", "2", "3"]);
  expect(changed(run)).toEqual(["a.txt", "notes.md"]);
  for (const words of ["Act as writer.", "Material for 3", "Product of 3", "The limit is < 42."])
    expect(askedOf(stack, "3")[0].text).toContain(words);

  const result = await download(stack, run, "report");
  expect(result).toMatch(/^<orchestration_result>\s*<summary>Written up\./);
  expect(result).toMatch(/<item id="1" sub_agent="surveyor" status="success">\s*<output_summary>The limit is &lt; 42/);
  expect(result).toContain('<artifact path="a.txt" action="modified"/>');
  expect(result).toContain('<artifact path="notes.md" source="item-2"/>');
  expect(result).toMatch(/<warnings>\s*- Nobody has proofread it.*<next_steps>\s*- Publish it/s);
});

test("001: a plan that names an undefined sub-agent is refused, and nothing is spent", async () => {
  const stack = await startStack(cast());
  const { body } = await stack.http("POST", "/v1/runs", phased({ plan: XML }));
  expect(body.detail).toContain('unknown role "surveyor"');
  expect(speakers(stack)).toEqual([]);
});

const SPECIFICATION = specification("001_87753c40090b1810");

test.skipIf(!SPECIFICATION)("001: the document's own example runs, with its role names defined", async () => {
  const [text] = /<orchestration_plan>.*<\/orchestration_plan>/s.exec(SPECIFICATION);
  const roles = named("explorer", ...[...text.matchAll(/<sub_agent>(.+?)</g)].map(([, name]) => name));
  const stack = await startStack(cast(), { settings: { roles } });
  const run = await stack.run(phased({ plan: text }));
  expect(statuses(run)).toEqual({ 1: "accepted", 2: "accepted", 3: "accepted" });
  expect(run).toMatchObject({ status: "completed", packages: [{}, {}, { dependsOn: ["1", "2"] }] });
});

test("001: a sub-agent is given its task, its context and what it is to deliver, and its status is tracked", async () => {
  const held = gate();
  const stack = await startStack(cast({ b: [held.before(read()), report()] }));
  const second = explorer("b", { group: "B", context: "Start at line 2", acceptance: ["One number"] });
  const items = [explorer("a", { group: "A" }), second, explorer("c", { group: "C" })];
  const run = await stack.submit(phased({ plan: plan(items) }));
  await expect.poll(() => speakers(stack)).toContain("b");
  expect(askedOf(stack, "b")[0].text).toMatch(/Objective <b>.*Start at line 2.*One number/s);
  expect(statuses(await stack.get(run))).toEqual({ a: "accepted", b: "running", c: "pending" });
  held.open();
  expect((await stack.settled(run)).status).toBe("completed");
});
