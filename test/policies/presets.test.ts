import { expect, test } from "vitest";
import { startStack, TOKEN } from "../support/stack.ts";
import { explorer, plan, team, workspace } from "../support/team.ts";

const presets = {
  careful: { preset: "gated", verification: "V2", reviewV2: [["security"], ["reflector"]], caps: { agents: 8 } },
  Small: { preset: "careful", caps: { concurrency: 1 } },
  plain: { shows: "items" },
  phased: { caps: { agents: 7 } },
  orphan: { preset: "gatd" },
  hen: { preset: "egg" },
  egg: { preset: "hen" },
};
const start = (settings) => startStack(team(), { settings: { presets, ...settings } });
const job = (policy, more) => ({ task: "Explain", workspace, plan: plan([explorer("a")]), policy, ...more });
const lensesOf = async (stack, run) => (await stack.events(run, "review.started")).map(({ data }) => data.lens);

test("an operator's preset builds on another, and is named in any letter case", async () => {
  const stack = await start();
  const run = await stack.run(job("small"));
  expect(run).toMatchObject({ status: "completed", shows: "dispatch", caps: { agents: 8, concurrency: 1 } });
  expect(await lensesOf(stack, run)).toEqual(["security", "reflector"]);
});

test("a preset with no base builds on the default, or adjusts the built-in one of its name", async () => {
  const stack = await start();
  expect(await stack.run(job("plain"))).toMatchObject({ shows: "items", caps: { agents: 4, concurrency: 3 } });
  expect(await stack.run(job("phased"))).toMatchObject({ shows: "items", caps: { agents: 7, concurrency: 5 } });
});

test("a request's fields and caps win over its preset's, and leave the others alone", async () => {
  const stack = await start();
  const run = await stack.run(job({ preset: "small", reviewV2: [["code"]] }, { caps: { agents: 2 } }));
  expect(run).toMatchObject({ status: "completed", shows: "dispatch", caps: { agents: 2, concurrency: 1 } });
  expect(await lensesOf(stack, run)).toEqual(["code"]);
});

test("a preset's caps are lowered to the service's ceilings", async () => {
  const stack = await start({ ceilings: { agents: 5 } });
  expect((await stack.run(job("careful"))).caps.agents).toBe(5);
});

test.each([
  ["a misspelt name", "carefull", 'there is no preset "carefull": did you mean "careful"?'],
  ["an unknown name", "constructor", "they are adaptive, phased, gated, recursive, campaign, careful"],
  ["an unknown base", "orphan", '"orphan" builds on "gatd", but there is no preset "gatd": did you mean "gated"?'],
  ["a cycle", "hen", "build on each other in a cycle: hen, egg, hen"],
  ["a misspelt field", { preset: "gated", repair: 1 }, "repair"],
  ["a reviewer named twice", { reviewV2: [["code"], ["code"]] }, "may name each reviewer once"],
])("a policy with %s is refused with its cause", async (_, policy, cause) => {
  const stack = await start();
  const { body } = await stack.http("POST", "/v1/runs", job(policy));
  expect(body.detail).toContain(cause);
  expect(stack.model.requests).toEqual([]);
});

test("000: the serial fallback with no agents is reported as passes, never as agents", async () => {
  const stack = await start();
  const given = plan([explorer("a"), explorer("b")]);
  const run = await stack.run(job({ verification: "V2" }, { plan: given, caps: { agents: 0 } }));
  expect(run).toMatchObject({ status: "completed", usage: { agents: 0 } });
  expect(run.usage.byAgent.map(({ agent }) => agent).sort()).toEqual(["lead", "pass-verifier", "pass:a", "pass:b"]);
  const report = await fetch(`${stack.url}/v1/runs/${run.id}/report?format=dispatch`, {
    headers: { authorization: `Bearer ${TOKEN}` },
  });
  expect(await report.text()).toContain("every role is a bounded pass");
});

test("000: a role whose agent file is broken is refused, and does not become its last word", async () => {
  const stack = await startStack(team());
  const files = { ".tutti/agents/docs-explorer.md": "---\ntools: Read\n---\nRead only." };
  const packages = [explorer("a", { role: "docs-explorer" })];
  const refused = await stack.http("POST", "/v1/runs", { task: "Look", workspace: { files }, plan: plan(packages) });
  expect(refused.status).toBe(400);
  expect(JSON.stringify(refused.body)).toMatch(/docs-explorer\.md, line \d+: the front matter has no description/);
});
