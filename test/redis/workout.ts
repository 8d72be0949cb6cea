import { readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { loadSettings, openBackbone } from "@tutti/shared";
import { expect } from "vitest";
import { asked, firstThen, tooManyRequests } from "../faults/scenes.ts";
import { CHECK, fix, patched, project, sh, solo } from "../support/builders.ts";
import { startStack, TOKEN } from "../support/stack.ts";
import { gate, never, report, team } from "../support/team.ts";

const MANUAL = readFileSync(new URL("../../docs/redis.md", import.meta.url), "utf8");

/** Makes the user `tutti` exactly as the manual says, and shuts everybody else out. */
export async function restrict({ admin }, password, { cluster = false } = {}) {
  const rules = /^ACL SETUSER (.+)$/m.exec(MANUAL)[1].replace("PASSWORD", password);
  const more = cluster ? /On a cluster, [^`]+`(.+?)`/.exec(MANUAL)[1].split(" ") : [];
  await admin.acl("SETUSER", ...rules.split(" "), ...more);
  await admin.acl("SETUSER", "default", "off");
}

/** Uses as much of Tutti on this Redis as one test can. */
export async function workOut(redisUrl) {
  const held = gate();
  const a = [firstThen(tooManyRequests(0.1), fix), sh(CHECK), held.before(report())];
  const limits = {
    fleetModelCalls: 4,
    modelLimits: { "openai-compatible/scripted": { requestsPerMinute: 10_000, tokensPerMinute: 1e9 } },
    dailyTokens: 1e9,
    tenantLimits: { owl: { liveRuns: 100, streams: 100, requestsPerMinute: 10_000 } },
  };
  const settings = { redisUrl, redisPrefix: "tutti", retentionDays: 1, ...limits };
  const stack = await startStack(team({ a }), { settings });
  const owl = await stack.tenant("owl");

  const run = await stack.submit(solo({ setup: "mkdir -p node_modules/x", policy: { verification: "V2" } }));
  const headers = { authorization: `Bearer ${TOKEN}`, accept: "text/event-stream" };
  const stream = await fetch(`${stack.url}/v1/runs/${run.id}/events`, { headers });
  held.open();
  const streamed = (await stream.text()).match(/^data:/gm);
  expect(await stack.get(run)).toMatchObject({ status: "completed", result: { checks: [{ passed: true }] } });
  expect(streamed).toHaveLength((await stack.events(run)).length);
  expect(readFileSync(join(await patched(stack, run), "src/add.js"), "utf8")).toContain("a + b");

  const next = await stack.run({ task: "What changed?", from: run.id });
  expect(next.status).toBe("completed");
  const many = await Promise.all(Array.from({ length: 20 }, () => owl.run({ task: "Hello", workspace: project })));
  expect(many.map(({ status }) => status)).toEqual(Array(20).fill("completed"));
  expect((await owl.http("GET", "/v1/runs?limit=50")).body.runs).toHaveLength(20);
  expect((await stack.http("DELETE", `/v1/keys/${owl.key.id}`)).status).toBeLessThan(300);
  expect((await stack.http("GET", "/v1/fleet")).status).toBe(200);
  expect((await stack.http("DELETE", `/v1/runs/${run.id}`)).status).toBeLessThan(300);

  stack.model.setScript(never);
  const before = stack.model.requests.filter(({ role }) => role === "lead").length;
  const endless = await stack.submit({ task: "Think" });
  await asked(stack, "lead", before + 1);
  await stack.cancel(endless);
  await expect.poll(() => stack.model.inFlight).toBe(0);
  return stack;
}

/** Connects as a service would, and leaves again. */
export async function connectTo(redisUrl) {
  const settings = loadSettings({ env: {}, folder: tmpdir(), flags: { redisUrl, logLevel: "silent" } });
  await (await openBackbone("test", settings)).close();
}
