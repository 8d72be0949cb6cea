import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { expectAccessible, openDashboard, openTab, region, sees, tabTo } from "../support/browser.ts";
import { startStack } from "../support/stack.ts";
import { answer, explorer, plan, team, workspace } from "../support/team.ts";
import { shopRequest, shopScript } from "./shop.ts";

const options = { processes: ["conductor"] };

test("a finished run is read from its answer down to a receipt, and every view is accessible", async () => {
  const stack = await startStack(shopScript, options);
  const page = await openDashboard(stack);
  await sees(page, "No runs yet");
  expect(page.url()).toBe(`${stack.url}/`);

  const run = await stack.run(shopRequest);
  await sees(page, "3 backed claims");
  await expectAccessible(page);
  await page.keyboard.press("/");
  await page.keyboard.type("refund");
  await sees(page, "No run matches");
  await page.getByRole("searchbox").fill("TWICE");
  await tabTo(page, page.getByRole("link", { name: run.title }));
  await page.keyboard.press("Enter");

  await sees(region(page, "Answer").locator("strong"), "Fixed.");
  await sees(region(page, "Gaps"), "not refunded");
  await sees(region(page, "Claims").locator("mark"), "const key =");
  await sees(region(page, "Caught on the way"), "forgets keys after 24 hours");
  await sees(region(page, "Findings of the review"), "Retries should back off");
  expect(await region(page, "Checks").locator(".badge").allTextContents()).toEqual(["failed", "passed"]);
  await sees(region(page, "Spend"), `${run.usage.modelCalls} of 1,000`);
  await expectAccessible(page);

  await tabTo(page, page.locator("summary", { hasText: "charges each key only once" }));
  await page.keyboard.press("Enter");
  await tabTo(page, page.getByRole("link", { name: "Receipt of explorer:gateway" }));
  await page.keyboard.press("Enter");
  await sees(page.locator(".step.marked"), "const charged = new Map()");
  expect(await page.locator(":focus").textContent()).toContain("read_filesrc/gateway.js");
  await page.getByText("Earlier report").click();
  await sees(page, 'the quote "KEY_TTL = 24" is not in');
  await expectAccessible(page);

  await openTab(page, "Plan");
  await expect.poll(() => region(page, "Plan").locator(".dependency").count()).toBe(2);
  await expectAccessible(page);
  await tabTo(page, region(page, "Plan").getByRole("link", { name: /fix builder/ }));
  await page.keyboard.press("Enter");
  await sees(region(page, "Report"), "command ran");

  await openTab(page, "Timeline");
  await page.getByLabel("Only the critical path").check();
  await sees(region(page, "Timeline"), "fix");
  expect(await region(page, "Timeline").getByText("explorer").count()).toBe(1);
  await expectAccessible(page);

  await openTab(page, "Changes");
  await sees(page.locator(".line.added"), "const key = order.id;");
  await expectAccessible(page);
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Download patch").click()]);
  expect(readFileSync(await download.path(), "utf8")).toBe((await stack.http("GET", `/v1/runs/${run.id}/patch`)).body);

  await openTab(page, "Events");
  await page.getByRole("searchbox").fill("challenged");
  await sees(page, /^1 of \d+ events/);
  await expectAccessible(page);

  await page.setViewportSize({ width: 375, height: 700 });
  for (const tab of ["Answer", "Plan", "Timeline", "Agents", "Changes", "Events"]) {
    await openTab(page, tab);
    await page.locator(".loading").waitFor({ state: "detached" });
    expect([tab, await page.evaluate(() => document.documentElement.scrollWidth)]).toEqual([tab, 375]);
  }

  await page.getByRole("link", { name: "Fleet" }).click();
  await sees(region(page, "Roles and queues"), "builder");
  await expectAccessible(page);
  await page.getByTitle("Use the dark theme").click();
  await page.goto("/runs/run_absent");
  await sees(page, "There is no such run");
  expect(await page.evaluate(() => getComputedStyle(document.body).colorScheme)).toBe("dark");
}, 240_000);

test("a key sees and does only what its scopes allow, and is signed out when it is revoked", async () => {
  const stack = await startStack(team({ lead: [answer({ answer: "Forty-one." })] }), options);
  const request = { task: "Explain", workspace, policy: "recursive", plan: plan([explorer("secret-part")]) };
  const run = await stack.run(request);
  const reader = await stack.tenant("default", { scopes: ["read"] });

  const page = await openDashboard(stack, `/runs/${run.id}/agents#code=spent`, { signedIn: false });
  await sees(page, "That link has been used");
  await expectAccessible(page);
  const signIn = async (token) => {
    await page.getByLabel("API key or admin token").fill(token);
    await page.keyboard.press("Enter");
  };
  await signIn("wrong");
  await sees(page, "That token is wrong");
  await signIn(reader.token);
  await sees(page, "Forty-one.");
  expect(await page.content()).not.toMatch(/secret-part|explorer|Show routing|Continue|New run|Timeline/);

  await page.getByRole("link", { name: "Fleet" }).click();
  await stack.http("DELETE", `/v1/keys/${reader.key.id}`);
  await signIn(stack.token);
  await sees(page, "Roles and queues");
  await page.goBack();
  await page.getByText("Show routing").click();
  await openTab(page, "Timeline");
  await sees(page, "secret-part");

  await page.getByTitle("Sign out").click();
  await sees(page, "Sign in to Tutti");
  await page.reload();
  await sees(page, "Sign in to Tutti");
}, 120_000);
