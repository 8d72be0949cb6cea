import { Client } from "@tutti/client";
import { expect, onTestFinished, test } from "vitest";
import { machine } from "../support/cli.ts";
import { startLocalRedis } from "../support/redis.ts";
import { apiAt, startStack } from "../support/stack.ts";
import { explorer, never, plan, team, workspace } from "../support/team.ts";
import { eventStreamTo, head, operationsOf, rawTo, redisOf, socketTo, storedText } from "./connections.ts";

const task = "Say something";
const alone = { workers: 0, verifiers: 0 };

test("a key is shown once, and neither Redis nor the list holds it", async () => {
  const stack = await startStack(team(), alone);
  const owl = await stack.tenant("owl", { name: "CI" });
  await stack.tenant("fox");
  const { token, ...listed } = owl.key;
  expect(await new Client(owl).identity()).toEqual({ tenant: "owl", scopes: ["read", "write"], key: listed.id });
  expect(await new Client(stack).listKeys({ tenant: "owl" })).toEqual([listed]);
  const stored = await storedText(stack);
  expect(stored).toContain(listed.id);
  expect(stored).not.toContain(token.slice(-32));
  expect((await stack.http("POST", "/v1/keys", { tenant: "a:{b}" })).body.detail).toMatch(/^tenant: /);
});

test("on every route, a key that only reads cannot write, and one that only writes cannot read", async () => {
  const stack = await startStack(team(), alone);
  const [reader, writer] = await Promise.all(
    ["read", "write"].map((scope) => stack.tenant("owl", { scopes: [scope] })),
  );
  const operations = (await operationsOf(stack)).filter(({ path }) => /^\/v1\/(?!session)/.test(path));
  for (const { method, path } of operations) {
    const { status, body } = await (method === "GET" ? writer : reader).http(method, path);
    expect([method, path, status, (body.error ?? body).code]).toEqual([method, path, 403, "missing_scope"]);
  }
  expect((await reader.http("GET", "/v1/keys")).body.detail).toMatch('"admin"');
  expect((await writer.http("POST", "/v1/keys", { tenant: "owl" })).body.detail).toMatch('"admin"');
  expect((await (await stack.tenant("ops", { scopes: ["admin"] })).http("GET", "/v1/keys")).status).toBe(200);
});

test("a plain key gets plans and reports through the client, and hidden routing takes its own scope", async () => {
  const stack = await startStack(team());
  const plain = await stack.tenant("owl");
  const trusted = await stack.tenant("owl", { scopes: ["read", "routing"] });
  const request = { task, workspace, plan: plan([explorer("a")]) };
  const [open, hidden] = await Promise.all([
    plain.run(request),
    plain.run({ ...request, policy: { shows: "answer" } }),
  ]);
  const client = new Client(plain);
  expect(await client.plan(open.id)).toContain("Objective <a>");
  expect(await client.export(open.id, "PLAN.md")).toContain("Objective");
  expect(await client.report(open.id, { format: "items" })).toContain("<orchestration_result");
  expect(await client.recording(open.id)).toBeTypeOf("object");
  expect(await client.report(hidden.id)).toContain("The answer.");
  await expect(client.plan(hidden.id)).rejects.toMatchObject({ status: 403, code: "missing_scope" });
  await expect(socketTo(plain, "/v1/events?view=full")).rejects.toThrow("403");
  expect(await new Client(trusted).plan(hidden.id)).toContain("Objective <a>");
});

test("a run with setup takes its own scope, also when `from` brings the setup along", async () => {
  const stack = await startStack(never, alone);
  const plain = await stack.tenant("owl");
  const trusted = await stack.tenant("owl", { scopes: ["read", "write", "setup"] });
  const request = { task, workspace, setup: "true" };
  const earlier = await trusted.cancel(await trusted.submit(request));
  const again = { task, from: earlier.id };
  for (const [field, refused] of [
    ["setup", request],
    ["from", again],
  ]) {
    const { body } = await plain.http("POST", "/v1/runs", refused);
    expect(body).toMatchObject({ status: 403, code: "missing_scope", errors: [{ field }] });
  }
  expect((await plain.http("GET", "/v1/runs")).body.runs).toHaveLength(1);
  expect((await trusted.http("POST", "/v1/runs", again)).status).toBe(202);
});

test("a revocation reaches every conductor, and closes that key's streams and waits alone", async () => {
  const stack = await startStack(never, { ...alone, conductors: 2 });
  const [leaked, kept] = await Promise.all([stack.tenant("owl"), stack.tenant("owl")]);
  const far = apiAt(stack.conductors[1].url, leaked.token);
  const run = await far.submit({ task });
  const path = `/v1/runs/${run.id}`;
  const waiting = far.http("GET", `${path}?wait=50`);
  const sockets = await Promise.all([socketTo(far, `${path}/events`), socketTo(far, "/v1/events")]);
  const stream = await eventStreamTo(far, `${path}/events`);
  const other = await socketTo({ ...far, token: kept.token }, `${path}/events`);

  await new Client(stack).revokeKey(leaked.key.id);
  expect((await far.http("GET", path)).status).toBe(401);
  expect((await leaked.http("GET", path)).status).toBe(401);
  expect(await Promise.all(sockets.map(({ closed }) => closed))).toEqual([1008, 1008]);
  expect(await stream.text()).toContain("run.created");
  expect((await waiting).status).toBe(401);
  await kept.cancel(run);
  expect(await other.closed).toBe(1000);
  expect((await stack.http("DELETE", `/v1/keys/${leaked.key.id}`)).status).toBe(404);
});

test("a conductor that may have missed a revocation looks its keys up again", async () => {
  const own = await startLocalRedis();
  onTestFinished(() => own.stop());
  const stack = await startStack(never, { ...alone, settings: { redisUrl: own.url } });
  const owl = await stack.tenant("owl");
  const { closed } = await socketTo(owl, "/v1/events");
  const redis = redisOf(stack);
  await redis.hdel(`${stack.settings.redisPrefix}:api-keys`, owl.key.id);
  await redis.client("KILL", "TYPE", "pubsub");
  expect([await closed, (await owl.http("GET", "/v1/runs")).status]).toEqual([1008, 401]);
});

test("a key ends by itself after its days", async () => {
  const stack = await startStack(team(), alone);
  const owl = await stack.tenant("owl", { days: 0.3 / 86_400 });
  await expect.poll(async () => (await owl.http("GET", "/v1/runs")).status).toBe(401);
});

test("most requests ask Redis nothing about their key or their rate", async () => {
  const stack = await startStack(team(), alone);
  const owl = await stack.tenant("owl");
  const redis = redisOf(stack);
  const monitor = await redis.monitor();
  const commands = [];
  const own = new RegExp(`${stack.settings.redisPrefix}:(api-keys|access|over)`);
  monitor.on("monitor", (_, args, source) => source !== "lua" && own.test(args.join()) && commands.push(args[0]));
  for (let sent = 0; sent < 100; sent++) expect((await owl.http("GET", "/v1/session")).status).toBe(200);
  await redis.get(`${stack.settings.redisPrefix}:over`);
  await expect.poll(() => commands.at(-1)).toBe("get");
  monitor.disconnect();
  expect(commands).toContain("hget");
  expect(commands.length).toBeLessThan(7);
});

test("`tutti keys` works on the embedded Redis and through TUTTI_URL, and its key runs a task", async () => {
  const { tutti, start } = await machine();
  const made = await tutti(["keys", "create", "owl", "--name", "CI", "--days", "30"]);
  expect(made).toMatchObject({ code: 0, stdout: expect.stringMatching(/^tutti_key_\w{64}\n$/) });
  const [id] = /key_\w+/.exec(made.stderr);
  const up = start(["up"]);
  const url = await up.says(/(http:\/\/127\.0\.0\.1:\d+)/);
  const asOwl = { env: { TUTTI_URL: url, TUTTI_TOKEN: made.stdout.trim() } };

  expect(await tutti(["run", "What is the limit?"], asOwl)).toMatchObject({ code: 0, stdout: "Done.\n" });
  expect(await tutti(["keys", "list"], asOwl)).toMatchObject({ code: 2, stderr: expect.stringContaining('"admin"') });
  expect((await tutti(["keys", "list"])).stdout).toMatch(new RegExp(`${id} +owl +read,write .*CI`));
  expect((await tutti(["keys", "revoke", made.stdout.trim()], { env: { TUTTI_URL: url } })).stderr).toBe(
    `Revoked ${id}.\n`,
  );
  expect(await tutti(["runs"], asOwl)).toMatchObject({ code: 2, stderr: expect.stringContaining("revoked") });
  up.child.kill("SIGTERM");
  await up.ended;
});

test("a key that is revoked while its request's body is on the way gets nothing for it", async () => {
  const stack = await startStack(team(), alone);
  const leaver = await stack.tenant("ops", { scopes: ["admin"] });
  const body = JSON.stringify({ tenant: "ops", scopes: ["admin"] });
  const held = rawTo(stack, head(leaver, "POST /v1/keys", `content-length: ${body.length}`, "connection: close"));
  // Its request has been counted, and so let in.
  const redis = redisOf(stack);
  await expect.poll(() => redis.exists(`${stack.settings.redisPrefix}:access:minute:requests:ops`)).toBe(1);
  await stack.http("DELETE", `/v1/keys/${leaver.key.id}`);
  held.socket.write(body);
  expect(await held.reply).toMatch(/^HTTP\/1.1 401/);
  expect(await new Client(stack).listKeys()).toEqual([]);
});
