import { once } from "node:events";
import { startConductor } from "@tutti/conductor";
import { RunList } from "@tutti/contract";
import { Redis } from "ioredis";
import { expect, onTestFinished, test } from "vitest";
import WebSocket from "ws";
import { apiAt, startStack, TOKEN } from "./support/stack.ts";
import { explorer, gate, never, plan, team, workspace } from "./support/team.ts";

const task = "Say something";

function openSocket(url, protocols, headers = { authorization: `Bearer ${TOKEN}` }) {
  const socket = new WebSocket(url.replace("http", "ws"), protocols, { headers });
  const received = [];
  socket.on("message", (data) => received.push(JSON.parse(data)));
  return { socket, received };
}

test("everything under /v1 needs the token, and health and the OpenAPI document do not", async () => {
  const { url, model } = await startStack(team());
  const { paths } = await (await fetch(`${url}/openapi.json`)).json();
  const calls = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => [method, path]),
  );
  expect(calls.length).toBeGreaterThan(12);
  for (const [method, path] of calls) {
    const response = await fetch(`${url}${path}?token=${TOKEN}`, {
      method,
      headers: { authorization: "Bearer wrong" },
    });
    expect([path, response.status]).toEqual([path, path.startsWith("/v1") ? 401 : 200]);
  }
  expect(paths["/v1/runs"].post.requestBody.content["application/json"].schema.properties).toHaveProperty("task");
  expect(model.requests).toEqual([]);
});

test("bad input gets a 400 that names the field, and starts nothing", async () => {
  const stack = await startStack(team());
  const cycle = plan([explorer("a", { dependsOn: ["b"] }), explorer("b", { dependsOn: ["a"] })]);
  const cases = [
    [undefined, /^body: is required/],
    ["{not json", /^body: is not JSON/],
    [{}, /^task: is required/],
    [{ task: " \n" }, /^task: must not be empty/],
    [{ task, cap: {} }, /unknown field "cap": did you mean "caps"/],
    [{ task, caps: { modelcalls: 1 } }, /^caps: .*did you mean "modelCalls"/],
    [{ task, caps: { tokens: -1 } }, /^caps.tokens: /],
    [{ task, caps: { agents: 1001 } }, /^caps.agents: .*ceiling of 1000/],
    [{ task, caps: { usd: 1 } }, /^caps.usd: cannot be enforced/],
    [{ task, model: "openai/other" }, /^model: must be one that is set up/],
    [{ task, policy: "adaptiv" }, /^policy: .*adaptive/],
    [{ task, policy: { verification: "V9" } }, /^policy.verification: /],
    [{ task, workspace: { files: { "../a": "" } } }, /^workspace.files: .*\.\.\/a/],
    [{ task, workspace: { files: { a: 1 } } }, /^workspace.files.a: /],
    [{ task, workspace: { snapshot: "0".repeat(64) } }, /^workspace.snapshot: .*not stored/],
    [
      { task, workspace, plan: { goal: "g", packages: [{ id: "a", objective: "o" }] } },
      /^plan.packages\[0\].role: is required/,
    ],
    [{ task, workspace, plan: cycle }, /^plan: .*cycle: "a", "b"/],
    [{ task, workspace, plan: plan(["a", "b", "c", "d"].map((id) => explorer(id))) }, /^plan: .*kept for the reviewer/],
    [
      { task, workspace, plan: plan([explorer("a", { reads: ["nowhere"] })]) },
      /^plan.packages\[0\].reads: matches no file/,
    ],
    [{ task, plan: "goal: [" }, /^plan: is neither JSON nor YAML: .*line/],
    [`{"task":"t","metadata":${"[".repeat(100_000)}${"]".repeat(100_000)}}`, /^body: is nested more than/],
    [{ task, acceptance: Array(300_000).fill(1) }, /^body: has more than/],
  ];
  for (const [request, detail] of cases) {
    const { status, headers, body } = await stack.http("POST", "/v1/runs", request);
    expect({ status, detail: body.detail }).toEqual({ status: 400, detail: expect.stringMatching(detail) });
    expect(headers.get("content-type")).toMatch("application/problem+json");
  }
  expect((await stack.http("POST", "/v1/runs?wait=soon", { task })).body.detail).toMatch(/^wait: /);
  expect((await stack.http("GET", "/v1/runs")).body.runs).toEqual([]);
  expect(stack.model.requests).toEqual([]);
});

test("with no model set, a task is refused with what to set", async () => {
  const stack = await startStack(team(), { settings: { model: undefined } });
  const { status, body } = await stack.http("POST", "/v1/runs", { task });
  expect({ status, ...body }).toMatchObject({
    status: 400,
    code: "no_model",
    detail: expect.stringContaining("TUTTI_MODEL"),
  });
});

test("a plan may be YAML as people save it", async () => {
  const stack = await startStack(team());
  const yaml =
    "\uFEFF```yaml\r\ngoal: g\r\n\r\npackages:\r\n  - id: a\r\n    role: Explorer\r\n    objective: Look\r\n```\r\n";
  expect(await stack.run({ task, workspace, plan: yaml })).toMatchObject({
    status: "completed",
    packages: [{ id: "a" }],
  });
});

test("one idempotency key makes one run, whichever conductor is asked", async () => {
  const stack = await startStack(team(), { conductors: 2 });
  const post = ({ url }, body) => apiAt(url).http("POST", "/v1/runs?wait=30", body, { "idempotency-key": "k {1}" });
  const replies = await Promise.all([...stack.conductors, ...stack.conductors].map((at) => post(at, { task })));
  expect(new Set(replies.map(({ status, body }) => `${status} ${body.id}`)).size).toBe(1);
  expect(stack.model.requests).toHaveLength(1);
  expect(await post(stack, { task: "Another" })).toMatchObject({ status: 422, body: { code: "idempotency_conflict" } });
});

test("a wait that runs out is a 202, and a run that has ended takes a cancel but no message", async () => {
  const stack = await startStack(never);
  const {
    status,
    body: run,
    headers,
  } = await stack.http("POST", "/v1/runs?wait=0.1", { task, metadata: { team: "a" } });
  expect([status, headers.get("location"), run.metadata]).toEqual([202, `/v1/runs/${run.id}`, { team: "a" }]);
  expect((await stack.cancel(run)).status).toBe("cancelled");
  expect((await stack.cancel(run)).status).toBe("cancelled");
  expect((await stack.http("POST", `/v1/runs/${run.id}/messages`, { text: "late" })).status).toBe(409);
  expect((await stack.http("GET", "/v1/runs/nothing")).status).toBe(404);
});

test("runs are listed newest first, in pages", async () => {
  const stack = await startStack(team());
  for (const title of ["one", "two", "three"]) await stack.run({ task: title });
  const first = RunList.parse((await stack.http("GET", "/v1/runs?limit=2")).body);
  const second = (await stack.http("GET", `/v1/runs?limit=2&cursor=${first.next}`)).body;
  expect([...first.runs, ...second.runs].map(({ title }) => title)).toEqual(["three", "two", "one"]);
  expect(second.next).toBeNull();
});

test("server-sent events resume from Last-Event-ID, and end after the run", async () => {
  const stack = await startStack(team());
  const run = await stack.run({ task, workspace, plan: plan([explorer("a")]) });
  const log = await stack.events(run);
  const stream = async (last) => {
    const headers = { authorization: `Bearer ${TOKEN}`, accept: "text/event-stream", "last-event-id": `${last}` };
    return (await fetch(`${stack.url}/v1/runs/${run.id}/events`, { headers })).text();
  };
  expect(await stream(3)).toBe(
    log
      .slice(3)
      .map((event) => `id: ${event.seq}\ndata: ${JSON.stringify(event)}\n\n`)
      .join(""),
  );
  expect(await stream(log.length)).toBe("");
});

test("a browser offers its token as a subprotocol, and live text comes only when asked for", async () => {
  const held = gate();
  const stack = await startStack(held.before({ content: "Hello there" }));
  const run = await stack.submit({ task });
  const url = `${stack.url}/v1/runs/${run.id}/events`;
  const protocols = (token) => ["tutti", `tutti.token.${Buffer.from(token).toString("base64url")}`];
  await expect(once(openSocket(url, protocols("wrong"), {}).socket, "open")).rejects.toThrow("401");

  const [plain, live] = [openSocket(url, protocols(TOKEN), {}), openSocket(`${url}?deltas=true`)];
  await expect.poll(() => [plain, live].every(({ received }) => received.length > 0)).toBe(true);
  held.open();
  expect((await Promise.all([plain, live].map(({ socket }) => once(socket, "close")))).map(([code]) => code)).toEqual([
    1000, 1000,
  ]);
  expect(plain.received).toEqual(await stack.events(run));
  expect(
    live.received
      .filter(({ seq }) => !seq)
      .map(({ data }) => data.text)
      .join(""),
  ).toBe("Hello there");
});

test("/v1/events carries the lifecycle of runs on any conductor", async () => {
  const stack = await startStack(team(), { conductors: 2 });
  const { socket, received } = openSocket(`${stack.conductors[1].url}/v1/events`);
  await once(socket, "open");
  const run = await stack.run({ task });
  await expect
    .poll(() => received.map(({ runId, type }) => [runId, type]))
    .toEqual([
      [run.id, "run.created"],
      [run.id, "run.finished"],
    ]);
  socket.close();
});

test("a disposable stack leaves its queues behind only while it has a live run", async () => {
  const stack = await startStack(team({ lead: ({ text }) => (text.includes("Hang") ? never() : { content: "Hi" }) }), {
    conductors: 0,
    workers: 0,
    verifiers: 0,
  });
  const redis = new Redis(stack.settings.redisUrl);
  onTestFinished(() => redis.disconnect());
  const queuesAfter = async (work) => {
    const conductor = await startConductor(stack.settings, { disposable: true });
    await work(apiAt(conductor.url));
    await conductor.stop();
    return redis.keys(`${stack.settings.redisPrefix}:queue:*`);
  };
  expect(await queuesAfter((api) => api.run({ task }))).toEqual([]);
  expect(await queuesAfter((api) => api.submit({ task: "Hang" }))).not.toEqual([]);
});
