import { expect, test } from "vitest";
import { openDashboard, openTab, region, sees } from "../support/browser.ts";
import { builder, write } from "../support/builders.ts";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";
import { answer, plan, read, report, team, verdict } from "../support/team.ts";

const TAG = "<img src=x onerror=alert(1)>";

/** Its addresses are the test's own conductor, or no address at all. */
const hostile = (url) =>
  [
    `${TAG}<script>alert(2)</script><iframe src="${url}/healthz"></iframe><style>*{display:none}</style>`,
    `![picture](${url}/healthz) [js](javascript:alert(3)) [data](data:text/html,x) [own](/v1/session)`,
    "[entity](java&#115;cript:alert(4)) <javascript:alert(5)>",
  ].join("\n\n");

test("hostile text stays text in every field of every view", async () => {
  const stack = await startStack(team(), { processes: ["conductor"] });
  const text = hostile(stack.url);
  const id = `${TAG}/../?#%`;
  const evidence = [{ claim: text, source: TAG, quote: TAG }];
  const unbacked = [...evidence, { claim: text, source: "javascript:alert(6)", quote: text }];
  const nested = `${">".repeat(3000)} deep\n\n${"*".repeat(8000)}deep${"*".repeat(8000)}\n\n${"[".repeat(20_000)}`;
  const lead = [
    call("ask_user", { question: text }),
    call("submit_plan", plan([builder(id, undefined, { objective: text })], { goal: text })),
    answer({
      answer: `${text}\n\n${nested}`,
      citations: unbacked,
      gaps: [text],
      next: [text],
      output: { [TAG]: text },
    }),
  ];
  const worker = [
    { ...read(TAG), content: text },
    write(`new ${TAG}`, text),
    report({ result: text, evidence: unbacked }),
    report({ result: text, evidence, risks: [text], next: text }),
  ];
  const findings = [{ severity: "note", criterion: text, evidence: text, correction: text }];
  stack.model.setScript(team({ lead, worker, verifier: [verdict({ findings, uncertainty: text })] }));
  const run = await stack.run({
    task: text,
    workspace: { files: { [TAG]: text } },
    checks: [`echo '${TAG}'`],
    metadata: { [TAG]: text },
    outputSchema: { type: "object" },
    policy: { verification: "V2" },
  });

  const page = await openDashboard(stack);
  const expectOnlyText = async (within) => {
    await sees(within, TAG);
    await page.evaluate(() => {
      for (const details of document.querySelectorAll("details")) details.open = true;
      return new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    });
    const main = page.getByRole("main");
    expect(await main.locator("img, script, iframe, style, [onerror]").count()).toBe(0);
    const links = await main.locator("a").evaluateAll((all) => all.map((link) => link.getAttribute("href")));
    expect(links.filter((href) => !/^(\/runs\/|\/new|https?:\/\/)/.test(href))).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(1280);
  };
  await expectOnlyText(page.getByRole("table"));
  await page.getByRole("table").getByRole("link").click();
  await expectOnlyText(region(page, "The lead has a question"));
  await stack.reply(run, text);
  await sees(region(page, "Claims"), "unbacked");
  for (const name of ["Answer", "Claims", "Gaps", "Checks", "Findings of the review", "Structured output"])
    await sees(region(page, name), TAG);
  await expectOnlyText(region(page, "Caught on the way"));

  await page.getByRole("link", { name: /^Receipt of/ }).click();
  await expectOnlyText(region(page, "Record"));
  for (const [tab, name] of Object.entries({ Plan: "Plan", Timeline: "Timeline", Changes: "Diff", Events: "Events" })) {
    await openTab(page, tab);
    await expectOnlyText(region(page, name));
  }

  const { headers } = await stack.http("GET", `/runs/${run.id}`);
  expect(headers.get("content-security-policy")).toMatch(/^default-src 'none'; script-src 'self';.*img-src 'self';/);
  for (const name of ["..%2Fmain.js", ".build.json", "absent.js"])
    expect((await stack.http("GET", `/assets/${name}`)).status).toBe(404);
}, 120_000);
