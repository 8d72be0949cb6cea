import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { answer, BIN, machine, RUN_ID } from "./support/cli.ts";
import { call } from "./support/scripted-model.ts";
import { startStack } from "./support/stack.ts";
import { explorer, plan, team } from "./support/team.ts";

const planning = (...ids) => call("submit_plan", plan(ids.map((id) => explorer(id))));
const workers = ({ requests }) => requests.filter(({ role }) => role === "worker");
const examples = (language) =>
  readFileSync(new URL("../docs/plans.md", import.meta.url), "utf8")
    .split(`\`\`\`${language}\n`)[1]
    .split("```")[0];

test("people: a plan is printed without being run, and runs once it is edited", async () => {
  const lead = ({ text }) => (text.includes("only the plan") ? planning("look") : answer("Done."));
  const { tutti, model, project } = await machine(team({ lead }));
  const planned = await tutti(["plan", "What is the limit?", "--format", "XML"]);
  expect(planned, planned.stderr).toMatchObject({ code: 0, stdout: expect.stringMatching(/^<orchestration_plan>/) });
  expect(workers(model)).toEqual([]);

  writeFileSync(join(project, "plan.xml"), planned.stdout.replace("Objective &lt;look&gt;", "Count the lines"));
  const ran = await tutti(["run", "What is the limit?", "--plan", "plan.xml", "--policy", "phased"]);
  expect(ran, ran.stderr).toMatchObject({ code: 0, stdout: "Done.\n" });
  expect(workers(model)[0].text).toContain("Count the lines");

  const id = RUN_ID.exec(ran.stderr)[1];
  const shown = await Promise.all(
    [["--report"], ["--plan", "mermaid"], ["--export", "PROGRESS.md"]].map((flags) => tutti(["show", id, ...flags])),
  );
  expect(shown.map(({ stdout }) => stdout)).toEqual(
    [/^<.*look/s, /^flowchart.*look/s, /^# .*look/s].map((pattern) => expect.stringMatching(pattern)),
  );
});

test("tutti plan prints nothing if there is no plan, and converts the documented formats with no model call", async () => {
  const files = { "plan.xml": examples("xml"), "units.jsonl": examples("jsonl") };
  const { tutti, model } = await machine(undefined, files);
  for (const [file, id] of [
    ["plan.xml", "1"],
    ["units.jsonl", "store"],
  ]) {
    const { stdout, stderr } = await tutti(["plan", "Do it", "--plan", file, "--format", "json"]);
    expect(JSON.parse(stdout).packages[0].id, stderr).toBe(id);
  }
  expect(model.requests).toEqual([]);
  expect(await tutti(["plan", "Do it"])).toMatchObject({ code: 1, stdout: "" });
  expect(await tutti(["plan", "Do it", "--format", "pdf"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--format"),
  });
});

test("people: with no terminal a plan is sent back and approved by later commands", async () => {
  const { tutti, model } = await machine(team({ lead: [planning("first"), planning("second"), answer("Done.")] }));
  const waiting = await tutti(["run", "Look", "--approve-plan"]);
  const id = RUN_ID.exec(waiting.stderr)[1];
  expect(waiting).toMatchObject({ code: 4, stderr: expect.stringMatching(/Objective <first>.*tutti approve/s) });
  expect(await tutti(["approve", id, "--reject", "--reason", "Look elsewhere"])).toMatchObject({ code: 4 });
  expect(model.requests.at(-1).lastText).toContain("Look elsewhere");
  expect(workers(model)).toEqual([]);
  expect(await tutti(["approve", id])).toMatchObject({ code: 0, stdout: "Done.\n" });
  expect(await tutti(["approve", id])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no plan or call that waits"),
  });
});

test.skipIf(process.platform !== "linux")("people: a terminal asks for the approval in place", async () => {
  const { launch, model } = await machine(team({ lead: [planning("first"), planning("second"), answer("Done.")] }));
  const terminal = launch("script", ["-qec", `${process.execPath} ${BIN} run Look --approve-plan`, "/dev/null"]);
  await terminal.says(/Objective <first>.*Approve this plan/s);
  terminal.child.stdin.write("yes, but elsewhere\n");
  await terminal.says(/Objective <second>.*Approve this plan/s);
  terminal.child.stdin.write("y\n");
  expect((await terminal.ended).code).toBe(0);
  expect(workers(model).map(({ text }) => text.includes("<second>"))).toEqual([true, true]);
});

test("003: the router can be called alone, with no model and no run", async () => {
  const stack = await startStack(team());
  const { body } = await stack.http("POST", "/v1/route", JSON.parse(examples("json")));
  expect(body).toMatchObject({ routing: "parallel", subagents: ["db", "web"], verification: "V2" });
  expect((await stack.http("POST", "/v1/route", { request: "x", risk: "huge" })).status).toBe(400);
  expect(stack.model.requests).toEqual([]);
});

test("with no terminal, tutti plan prints a plan that has open questions, and leaves no run to approve", async () => {
  const lead = [call("submit_plan", plan([explorer("a")], { openQuestions: ["Which limit?"] }))];
  const { tutti } = await machine(team({ lead }));
  const planned = await tutti(["plan", "Look"]);
  expect(planned).toMatchObject({
    code: 4,
    stdout: expect.stringContaining("Objective <a>"),
    stderr: expect.stringContaining("Which limit?"),
  });
  expect(JSON.parse((await tutti(["runs", "--json"])).stdout).runs).toMatchObject([{ status: "cancelled" }]);
});
