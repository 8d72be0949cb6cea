import { expect, test } from "vitest";
import { solo, together } from "../faults/scenes.ts";
import { ledger } from "../mcp/servers.ts";
import { expectAccessible, openDashboard, openTab, region, sees, tabTo } from "../support/browser.ts";
import { builder, fix, project } from "../support/builders.ts";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";
import { answer, gate, never, plan, report, requestsOf, team, verdict } from "../support/team.ts";

const press = (within, name) => within.getByRole("button", { name, exact: true }).click();

/** Streams a few words again and again, and never ends. */
function think({ response }) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  const chunk = JSON.stringify({ choices: [{ index: 0, delta: { content: "Weighing it up. " } }] });
  const timer = setInterval(() => response.write(`data: ${chunk}\n\n`), 200);
  response.once("close", () => clearInterval(timer));
}

test("a run is started, answered, approved, followed through a conductor's death, steered, cancelled and continued", async () => {
  const packages = ["quick", "slow"].map((id) => ({ id, role: "specialist", objective: `Objective <${id}>` }));
  const held = gate();
  const lead = [call("ask_user", { question: "Which **year**?" }), call("submit_plan", plan(packages)), never];
  const stack = await startStack(team({ lead, quick: held.before(report()), slow: think }), {
    processes: ["conductor"],
  });
  const page = await openDashboard(stack, "/new");

  await page.getByRole("textbox", { name: "Task" }).fill("Compare the plans");
  await page.getByLabel("Policy").fill("nonsense");
  await page.getByLabel("Most agents").fill("3");
  await page.getByLabel("Ask me to approve the plan").check();
  await press(page, "Start the run");
  await sees(page.getByRole("alert"), /policy/);
  await expectAccessible(page);
  await page.getByLabel("Policy").fill("");
  await page.keyboard.press("Enter");

  await sees(region(page, "The lead has a question"), "Which year?");
  const run = { id: page.url().split("/").at(-1) };
  expect((await stack.get(run)).caps.agents).toBe(3);
  await page.getByLabel("Your answer").fill("The year 1999");
  await page.keyboard.press("Control+Enter");
  await sees(region(page, "The plan needs your approval"), "Objective <slow>");
  expect(requestsOf(stack, "lead")[1].lastText).toContain("The year 1999");
  await expectAccessible(page);
  await press(page, "Approve");
  await sees(region(page, "At work now"), "Weighing it up.");

  await stack.conductors[0].signal("SIGKILL");
  await sees(page, "Reconnecting to the conductor");
  await expectAccessible(page);
  held.open();
  await stack.add("conductor", { port: Number(new URL(stack.url).port) });
  await sees(page, "1 of 2 packages accepted");
  expect(await page.getByText("Reconnecting").count()).toBe(0);

  await page.getByLabel("Steer the run").fill("Be brief");
  await press(page, "Send");
  await expect.poll(() => requestsOf(stack, "lead").at(-1).lastText).toContain("Be brief");
  await region(page, "At work now").getByRole("link", { name: "slow" }).click();
  await sees(region(page, "Record"), "Weighing it up.");

  await press(page, "Cancel");
  await tabTo(page, page.getByRole("button", { name: "Cancel the run" }));
  await page.keyboard.press("Enter");
  await sees(page.getByRole("status"), "Cancelled");
  await openTab(page, "Events");
  await sees(page, `${(await stack.events(run)).length} events`);

  stack.model.setScript(team({ lead: [answer({ answer: "They are alike." })], worker: [report()] }));
  await page.getByRole("link", { name: "Continue" }).click();
  await page.getByRole("textbox", { name: "Task" }).fill("Sum it up");
  await press(page, "Continue the run");
  await sees(page, "They are alike.");
  await sees(page, "Continues an earlier run");
}, 240_000);

test("each tool call is shown whole and decided on its own", async () => {
  const { settings, effects } = ledger();
  const pay = (to) => call("bank__pay", { to, amount: 5 });
  const script = team({ a: [together(pay("Ann"), pay("B\u202eob")), report()] });
  const stack = await startStack(script, { settings, processes: ["conductor"] });
  const page = await openDashboard(stack, `/runs/${(await stack.run(solo())).id}`);

  const calls = region(page, "A tool call needs your approval").locator(".stack");
  const disguised = calls.filter({ hasText: "B‹U+202E›ob" });
  await disguised.getByLabel("Reason").fill("Who is that?");
  await press(disguised, "Reject");
  await disguised.waitFor({ state: "detached" });
  await press(calls, "Approve");
  await sees(page, "The answer.");
  expect(effects()).toEqual(['pay {"to":"Ann","amount":5}']);
  expect(requestsOf(stack, "a").at(-1).lastText).toContain("Who is that?");
}, 120_000);

test("a second press after a lost reply starts no second run, and a failed review is not shown as verified", async () => {
  const findings = [{ severity: "blocker", criterion: "It adds", evidence: "It does not." }];
  const lead = [call("submit_plan", plan([builder("a")])), answer()];
  const script = team({ lead, a: [fix, report()], verifier: [verdict({ verdict: "fail", findings })] });
  const stack = await startStack(script, { processes: ["conductor"] });
  const { id } = await stack.run({ task: "Mend it", workspace: project, policy: { repairs: 0 } });
  const page = await openDashboard(stack, `/runs/${id}`);
  await sees(region(page, "Checked"), /review.*fail/);
  expect(await region(page, "Verified").count()).toBe(0);
  await openTab(page, "Changes");
  await sees(page, `tutti apply ${id} --partial`);

  stack.model.setScript(team());
  await page.goto("/new");
  await page.route("**/v1/runs", async (route) => {
    await route.fetch();
    await route.abort();
  });
  await page.getByRole("textbox", { name: "Task" }).fill("Say hello");
  await press(page, "Start the run");
  await sees(page.getByRole("alert"), "Cannot reach");
  await page.unrouteAll();
  await press(page, "Start the run");
  await sees(page, "The answer.");
  expect((await stack.http("GET", "/v1/runs")).body.runs.map(({ title }) => title)).toEqual(["Say hello", "Mend it"]);
}, 120_000);
