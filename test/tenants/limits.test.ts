import { createServer } from "node:net";
import { Client } from "@tutti/client";
import { LIMITS } from "@tutti/contract";
import { expect, onTestFinished, test } from "vitest";
import { apiAt, startStack } from "../support/stack.ts";
import { explorer, never, plan, team, workspace } from "../support/team.ts";
import { eventStreamTo, head, rawTo, redisOf, socketTo } from "./connections.ts";

const task = "Say something";
const MB = 2 ** 20;
const alone = { workers: 0, verifiers: 0 };
const limited = (limits, more = {}) => ({ ...alone, ...more, settings: { tenantLimits: { "*": limits } } });
const refusal = ({ status, body, headers }) => [status, body.code, Number(headers.get("retry-after")) > 0];

test("a tenant's requests a minute hold across conductors, and bind nobody else", async () => {
  const tenantLimits = { "*": { requestsPerMinute: 5 }, owl: { requestsPerMinute: 201 } };
  const stack = await startStack(team(), { ...alone, conductors: 2, settings: { tenantLimits } });
  const [owl, owlToo, fox] = await Promise.all(["owl", "owl", "fox"].map((name) => stack.tenant(name)));
  const callers = [owl, apiAt(stack.conductors[1].url, owlToo.token)];
  const flood = (count, caller) => Promise.all(Array.from({ length: count }, () => caller.http("GET", "/v1/session")));
  const replies = (await Promise.all(callers.map((caller) => flood(110, caller)))).flat();
  const passed = (some) => some.filter(({ status }) => status === 200).length;
  // One conductor may be left with part of a share.
  expect(passed(replies)).toBeOneOf([200, 201]);
  expect(refusal(replies.find(({ status }) => status !== 200))).toEqual([429, "rate_limited", true]);
  expect([passed(await flood(8, fox)), passed(await flood(8, stack))]).toEqual([5, 8]);
  await expect(new Client({ ...fox, retrySeconds: 1 }).list()).rejects.toMatchObject({ code: "rate_limited" });
});

test("a tenant's live runs hold across conductors, and a run that ends frees its place", async () => {
  const stack = await startStack(never, limited({ liveRuns: 3 }, { conductors: 2 }));
  const [owl, fox] = await Promise.all(["owl", "fox"].map((name) => stack.tenant(name)));
  const callers = stack.conductors.map(({ url }) => apiAt(url, owl.token));
  const submit = (n) => callers[n % 2].http("POST", "/v1/runs", { task }, { "idempotency-key": `${n}` });
  for (let n = 0; n < 4; n++) expect((await owl.http("POST", "/v1/runs", { task, checks: ["x"] })).status).toBe(400);
  const replies = await Promise.all([0, 1, 2, 3, 4, 5, 6, 7].map(submit));
  const taken = replies.findIndex(({ status }) => status === 202);
  expect(replies.filter(({ status }) => status !== 202).map(refusal)).toEqual(
    Array(5).fill([429, "too_many_runs", true]),
  );
  expect((await submit(taken)).body.id).toBe(replies[taken].body.id);
  await fox.submit({ task });

  // The conductor that took the run is gone by the time that it ends.
  await stack.conductors[taken % 2].stop();
  await callers[(taken + 1) % 2].cancel(replies[taken].body);
  expect([(await submit(taken + 11)).status, (await submit(taken + 13)).status]).toEqual([202, 429]);
});

test("streams and waits count together, and one that closes frees its place", async () => {
  const stack = await startStack(never, limited({ streams: 2 }));
  const [owl, fox] = await Promise.all(["owl", "fox"].map((name) => stack.tenant(name)));
  const path = `/v1/runs/${(await owl.submit({ task })).id}`;
  const wait = () => owl.http("GET", `${path}?wait=0.01`);
  const { socket } = await socketTo(owl, `${path}/events`);
  const stream = await eventStreamTo(owl, "/v1/events");
  expect(refusal(await wait())).toEqual([429, "too_many_streams", true]);
  await expect(socketTo(owl, "/v1/events")).rejects.toThrow("429");
  expect((await owl.http("GET", `${path}/events`)).status).toBe(200);
  await socketTo(fox, "/v1/events");

  socket.close();
  await expect.poll(async () => (await wait()).status).toBe(200);
  await socketTo(owl, "/v1/events");
  await stream.body.cancel();
  await expect.poll(async () => (await wait()).status).toBe(200);
});

test("a tenant's unfinished uploads are bounded, whether or not they state their length", async () => {
  const stack = await startStack(team(), limited({ uploadMb: 1 }));
  const [owl, fox] = await Promise.all(["owl", "fox"].map((name) => stack.tenant(name)));
  const upload = (caller) => caller.http("POST", "/v1/snapshots", { files: [] });
  const { socket } = rawTo(owl, head(owl, "POST /v1/runs", `content-length: ${MB}`));
  await expect.poll(async () => refusal(await upload(owl))).toEqual([429, "too_many_uploads", true]);
  expect((await upload(fox)).status).toBe(200);
  const chunked = rawTo(owl, `${head(owl, "POST /v1/runs", "transfer-encoding: chunked")}2\r\n{}\r\n`);
  expect(await chunked.reply).toMatch(/^HTTP\/1.1 429/);
  // The client waits as it is told, and tries again.
  const patient = new Client(owl).putManifest({ files: [] });
  expect((await upload(owl)).status).toBe(429);
  socket.destroy();
  expect((await patient).missing).toEqual([]);
});

test("an address that keeps failing cannot guess a short admin token, and good keys there still work", async () => {
  const settings = { failedSignIns: 3, trustedProxies: "127.0.0.0/8" };
  const stack = await startStack(team(), { ...alone, settings });
  const owl = await stack.tenant("owl");
  const from = (address, token) =>
    apiAt(stack.url, token).http("GET", "/v1/runs", undefined, { "x-forwarded-for": address });
  for (const guess of ["a", "b", "c"]) expect((await from("192.0.2.1", guess)).status).toBe(401);
  for (const guess of ["d", stack.token])
    expect(refusal(await from("192.0.2.1", guess))).toEqual([429, "too_many_failures", true]);
  expect((await from("192.0.2.1", owl.token)).status).toBe(200);
  expect((await from("192.0.2.2", stack.token)).status).toBe(200);
});

test("a client that trickles its headers or its body is cut off", async () => {
  const stack = await startStack(team(), { ...alone, settings: { requestSeconds: 0.5 } });
  const starts = ["", "GET /healthz HTTP/1.1\r\nx-slow: ", head(stack, "POST /v1/runs", "content-length: 100000")];
  const connections = starts.map((start) => rawTo(stack, start));
  const trickle = setInterval(() => {
    for (const { socket, heard } of connections.slice(1)) if (!heard) socket.write("a");
  }, 100);
  onTestFinished(() => clearInterval(trickle));
  for (const { reply } of connections) expect(await reply).toMatch(/^HTTP\/1.1 408 .*problem\+json.*"too_slow"/s);
});

test("what is too large is refused with its limit, and a stated length is enough for that", async () => {
  const stack = await startStack(team(), alone);
  const tooLong = rawTo(stack, head(stack, "POST /v1/runs", `content-length: ${LIMITS.requestBytes + 1}`));
  expect(await tooLong.reply).toMatch(new RegExp(`^HTTP/1.1 413 .*${LIMITS.requestBytes} bytes`, "s"));
  expect(await rawTo(stack, head(stack, `GET /${"a".repeat(20_000)}`)).reply).toMatch(/^HTTP\/1.1 431 .*"too_large"/s);
  const nowhere = rawTo(stack, head(stack, "POST /nowhere", "content-length: 1000"));
  await expect.poll(() => nowhere.heard).toMatch(/^HTTP\/1.1 404 .*"not_found"/s);

  const hash = (n) => n.toString(16).padStart(64, "0");
  const files = (count, size) => ({
    files: Array.from({ length: count }, (_, n) => ({ path: `${n}`, hash: hash(n), size })),
  });
  const packages = Array.from({ length: LIMITS.planPackages + 1 }, (_, n) => explorer(`p${n}`));
  const cases = [
    ["/v1/snapshots", files(LIMITS.snapshotFiles + 1, 1), /^files: .*200000/],
    ["/v1/snapshots", files(1, LIMITS.fileBytes + 1), /16/],
    ["/v1/snapshots", files(65, LIMITS.fileBytes), /1024|1 GB/],
    ["/v1/runs", { task, workspace, plan: plan(packages) }, /^plan.packages: .*2000/],
    ["/v1/runs", { task, workspace, plan: JSON.stringify(plan(packages)) }, /2000/],
    ["/v1/runs", { task: "a".repeat(LIMITS.taskChars + 1) }, /^task: .*1000000/],
    ["/v1/runs", `{"task":${"[".repeat(LIMITS.nesting)}${"]".repeat(LIMITS.nesting)}}`, /nested more than 32/],
  ];
  for (const [path, request, detail] of cases) {
    const { status, body } = await stack.http("POST", path, request);
    expect([status, body.detail]).toEqual([400, expect.stringMatching(detail)]);
  }
});

test("a key can make only so many sessions and codes", async () => {
  const stack = await startStack(team(), alone);
  const reader = await stack.tenant("owl", { scopes: ["read"] });
  const paths = Array(16).fill(["/v1/session", "/v1/session/codes"]).flat();
  const replies = await Promise.all(paths.map((path) => reader.http("POST", path)));
  expect(replies.filter(({ status }) => status >= 300).map(refusal)).toEqual(
    Array(2).fill([429, "rate_limited", true]),
  );
});

test("a run takes only so many messages", async () => {
  const stack = await startStack(never, alone);
  const run = await stack.submit({ task });
  await stack.reply(run, "The first.");
  const [redis, key] = [redisOf(stack), `${stack.settings.redisPrefix}:run:{${run.id}}:state`];
  const state = JSON.parse(await redis.hget(key, "head"));
  await redis.hset(key, "head", JSON.stringify({ ...state, messages: Array(LIMITS.messages).fill(state.messages[0]) }));
  const { status, body } = await stack.http("POST", `/v1/runs/${run.id}/messages`, { text: "One more." });
  expect([status, body.code]).toEqual([409, "too_many_messages"]);
});

test("a tenant fetches only so many repositories at once, and one that fails frees its place", async () => {
  const sockets = [];
  const silent = createServer((socket) => sockets.push(socket)).listen(0, "127.0.0.1");
  onTestFinished(() => void silent.close());
  const settings = { tenantLimits: { "*": { uploadMb: 32 } }, allowedHosts: ["127.0.0.1"] };
  const stack = await startStack(team(), { ...alone, settings });
  const [owl, fox] = await Promise.all(["owl", "fox"].map((name) => stack.tenant(name)));
  const git = `https://127.0.0.1:${silent.address().port}/project.git`;
  const submit = (caller) => caller.http("POST", "/v1/runs", { task, workspace: { git } });
  for (const count of [2, 4]) {
    const fetching = [submit(owl), submit(fox)];
    await expect.poll(() => sockets.length).toBe(count);
    expect(refusal(await submit(owl))).toEqual([429, "too_many_uploads", true]);
    for (const socket of sockets) socket.destroy();
    expect((await Promise.all(fetching)).map(({ status }) => status)).toEqual([400, 400]);
  }
});
