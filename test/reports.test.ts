import { expect, test } from "vitest";
import { call } from "./support/scripted-model.ts";
import { startStack, TOKEN } from "./support/stack.ts";
import { answer, explorer, gate, plan, read, report, team, verdict, workspace } from "./support/team.ts";

async function download({ url }, { id }, part) {
  const response = await fetch(`${url}/v1/runs/${id}/${part}`, { headers: { authorization: `Bearer ${TOKEN}` } });
  return { status: response.status, type: response.headers.get("content-type"), text: await response.text() };
}

const builder = (id, more) => explorer(id, { role: "builder", writes: [`${id}.txt`], ...more });
const builds = (id) => [call("write_file", { path: `${id}.txt`, content: "new\n" }), report()];

test("001: the run's report is the XML result, and another format can be asked for", async () => {
  const stack = await startStack(team({ one: builds("one"), lead: [answer({ next: ["Ship it."] })] }));
  const run = await stack.run({ task: "Build.", workspace, plan: plan([builder("one")]), policy: "phased" });
  const { type, text } = await download(stack, run, "report");
  expect(type).toMatch(/^application\/xml/);
  expect(text).toContain('<artifact path="one.txt" action="created"/>');
  expect(text).toContain('<artifact path="one.txt" source="item-one"/>');
  expect(text).toContain("- Ship it.");
  expect((await download(stack, run, "report?format=summary")).text).toContain("- one.txt (added)");
  expect((await download(stack, run, "report?format=pdf")).status).toBe(400);
});

test("002: PLAN.md and PROGRESS.md follow a live run, and the return keeps a rejected finding", async () => {
  const held = gate();
  const findings = [{ severity: "major", criterion: "Too terse", evidence: "It is two words." }];
  const stack = await startStack(
    team({
      worker: [read(), held.before(report())],
      lead: [answer(), answer({ rejected: [{ finding: "Too terse", why: "Brevity was asked for." }] })],
      verifier: [read(), verdict({ verdict: "fail", findings }), verdict()],
    }),
  );
  const policy = { shows: "dispatch", verification: "V2" };
  const run = await stack.submit({ task: "Explain.", workspace, plan: plan([explorer("look")]), policy });
  await stack.reached(run, "package.started");
  expect((await download(stack, run, "exports/PLAN.md")).text).toContain("| explorer | agent | look |");
  expect((await download(stack, run, "exports/PROGRESS.md")).text).toContain("| running |");
  held.open();
  await stack.settled(run);
  expect((await download(stack, run, "exports/PROGRESS.md")).text).toContain("Packages accepted: 1 of 1.");
  expect((await download(stack, run, "report")).text).toContain(
    "## Findings accepted\n\nNone.\n\n## Findings rejected\n\n- Too terse: Brevity was asked for.",
  );
});

test("004: the result says that per-unit reviews covered the units and not the summary", async () => {
  const note = { severity: "note", criterion: "Plain", evidence: "It is plain." };
  const script = team({ one: builds("one"), two: builds("two"), verifier: [read(), verdict({ findings: [note] })] });
  const stack = await startStack(script);
  const units = ["one", "two"].map((id) => builder(id, { review: "per-unit" }));
  const planned = plan(units, { riskClass: "elevated" });
  const run = await stack.run({ task: "Build.", workspace, plan: planned, policy: "campaign" });
  expect(run.result).toMatchObject({ verdict: "pass", findings: [note, note] });
  expect(run.result.verification.checked).toContainEqual(expect.stringContaining('skeptic review of "two"'));
  expect(run.result.verification.notChecked).toContainEqual(expect.stringContaining("not the summary"));
  expect((await download(stack, run, "report")).text).toContain("| unit one | skeptic | pass | 0 of 1 |");
});

test("004: a plan that waits for approval can be read, and a broken agent file is only a warning", async () => {
  const stack = await startStack(team({ lead: [call("submit_plan", plan([explorer("look")])), answer()] }));
  const files = { ...workspace.files, ".claude/agents/bad.md": "---\nname: bad\n" };
  const run = await stack.run({ task: "Explain.", workspace: { files }, policy: { approvePlan: true } });
  expect((await download(stack, run, "exports/PLAN.md")).text).toMatch(/only proposed.*> Objective <look>/s);
  await stack.http("POST", `/v1/runs/${run.id}/approvals/${run.waiting.approval}`, { approved: true });
  expect(await stack.settled(run)).toMatchObject({
    status: "completed",
    result: { warnings: [expect.stringContaining("bad.md, line 1")] },
  });
});
