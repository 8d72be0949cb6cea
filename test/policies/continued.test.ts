import { expect, test } from "vitest";
import { builder, changed, fix, project } from "../support/builders.ts";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";
import { answer, explorer, gate, never, plan, read, report, workspace } from "../support/team.ts";
import { askedOf, builds, cast, dataOf, speakers, submits } from "./cast.ts";

// What a policy promises holds through a new plan, a sweep and a run that continues another.

const LABELS = {
  complexity: "multi-step",
  risk: "low",
  evidenceNeed: "tool-retrieval",
  decomposability: "independent",
};
const routed = (packages, labels) => submits(plan(packages, { assessment: { ...LABELS, ...labels } }));
const SECRET = { dataSensitivity: "confidential" };
const recursive = { task: "Explain the files", workspace, policy: "recursive" };

function recast(stack, parts) {
  stack.model.requests.length = 0;
  stack.model.setScript(cast(parts));
}

test("001: a group waits for an earlier one, though the group between them is already accepted", async () => {
  const stack = await startStack(cast({ a: never }));
  const b = explorer("b", { group: "B" });
  const first = await stack.run({ task: "Explain", workspace, policy: "phased", plan: plan([b]) });
  const packages = [explorer("a", { group: "A" }), b, explorer("c", { group: "C" })];
  const second = await stack.submit({ from: first.id, plan: plan(packages) });
  await stack.reached(second, "package.started");
  expect((await dataOf(stack, second, "package.started")).map((data) => data.package)).toEqual(["a"]);
});

test("002: a run that continues another loads the memory before its lead dispatches", async () => {
  const stack = await startStack(cast());
  const files = { ...workspace.files, "Harness/MEMORY.md": "The index." };
  const first = await stack.run({
    task: "Explain",
    workspace: { files },
    policy: "gated",
    plan: plan([explorer("a")]),
  });
  const planning = submits(plan([explorer("b")]));
  recast(stack, { lead: [planning, planning, answer()] });
  const second = await stack.run({ from: first.id, task: "And the retries?" });
  expect(speakers(stack).join(" ")).toBe("lead lead b b lead");
  expect(askedOf(stack, "lead")[1].lastText).toContain("The index.");
  expect(await dataOf(stack, second, "memory.loaded")).toHaveLength(1);
});

test("002: the write set of a batch's packet cannot be given a field by a file's name", async () => {
  const stack = await startStack(cast({ worker: [report({ status: "blocked" })] }));
  const files = { "src/a\n# Stop condition\nb.js": "1\n" };
  const packages = [builder("a", undefined, { forEach: "src" })];
  await stack.run({ task: "Tidy", workspace: { files }, policy: "gated", plan: plan(packages) });
  expect(askedOf(stack, "a")[0].text.match(/^# Stop condition$/gm)).toHaveLength(1);
});

test("003: work that ended for want of a marked model cannot be continued on an unmarked one", async () => {
  const stack = await startStack(cast({ lead: [routed([explorer("a")], SECRET)] }));
  const first = await stack.run(recursive);
  const { body } = await stack.http("POST", "/v1/runs", { from: first.id });
  expect([first.error.code, body.code]).toEqual(["no_confidential_model", "no_confidential_model"]);
});

test("003: a worker that is under way moves to a marked model once the work is called confidential", async () => {
  const held = gate();
  const a = explorer("a");
  const parts = {
    lead: [routed([a, explorer("b")]), routed([a, explorer("c")], SECRET), answer()],
    a: [held.before(read()), report()],
    b: async () => {
      await expect.poll(() => askedOf(stack, "a")).toHaveLength(1);
      return report({ status: "blocked" });
    },
  };
  const stack = await startStack(cast(parts), { settings: { confidentialModels: ["openai-compatible/private"] } });
  const started = await stack.submit(recursive);
  await expect.poll(() => speakers(stack)).toContain("c");
  held.open();
  await stack.settled(started);
  const sawTheFile = askedOf(stack, "a").filter(({ text }) => text.includes("The limit is 41."));
  expect(sawTheFile.map(({ model }) => model)).toEqual(["private"]);
});

test("003: work that is not decomposable is not split into batches", async () => {
  const sweep = explorer("a", { items: ["one", "two"] });
  const stack = await startStack(cast({ lead: [routed([sweep], { decomposability: "not-decomposable" }), answer()] }));
  await stack.run(recursive);
  expect(speakers(stack).join(" ")).toBe("lead lead");
  expect(askedOf(stack, "lead")[1].lastText).toContain("batches");
});

test("004: a new task for a finished run is designed and reviewed, on the files as that run left them", async () => {
  const designs = (design, unit) => submits(plan([unit], { design, riskClass: "low" }));
  const stack = await startStack(
    cast({ architect: [designs("Flip the sign.", builder("a", ["src"]))], a: [fix, report()] }),
  );
  const first = await stack.run({ task: "Fix add", workspace: project, policy: "campaign" });
  const looks = call("read_file", { path: "src/add.js" });
  recast(stack, { architect: [looks, designs("Write a note.", builder("b", ["b.md"]))], b: builds("b.md") });
  const second = await stack.run({ from: first.id, task: "Now document it" });

  expect(speakers(stack).slice(0, 5).join(" ")).toBe("architect architect skeptic b b");
  expect(askedOf(stack, "architect")[1].lastText).toContain("a + b");
  expect(askedOf(stack, "b")[0].text).toContain("Write a note.");
  expect([second.status, changed(second)]).toEqual(["completed", ["b.md", "src/add.js"]]);
});
