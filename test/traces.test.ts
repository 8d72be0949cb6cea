import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { machine } from "./support/cli.ts";
import { call } from "./support/scripted-model.ts";
import { startStack } from "./support/stack.ts";
import { answer, explorer, plan, read, report, team, workspace } from "./support/team.ts";

const fields = (attributes = []) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));

async function startCollector(reply = (response) => response.end()) {
  const posts = [];
  const server = createServer(async (request, response) => {
    posts.push({ path: request.url, headers: request.headers, body: await buffer(request) });
    reply(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const spans = () =>
    posts
      .flatMap(({ body }) => JSON.parse(body).resourceSpans)
      .flatMap(({ resource, scopeSpans }) =>
        scopeSpans[0].spans.map((span) => ({ ...span, ...fields(resource.attributes), ...fields(span.attributes) })),
      );
  return { url: `http://127.0.0.1:${server.address().port}`, posts, spans };
}

/** For services that run in the test's own process. */
function setVariables(variables) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}
const stopAll = ({ conductors, workers, verifiers }) =>
  Promise.all([...conductors, ...workers, ...verifiers].map((service) => service.stop()));

test("three processes send one trace for a run, which holds nothing of its content", async () => {
  const collector = await startCollector();
  const builder = { id: "fix", role: "builder", objective: "Objective <fix>" };
  const edit = call("edit_file", { path: "a.txt", old: "limit is 41", new: "limit is 42" });
  const script = team({
    lead: [call("submit_plan", plan([builder])), answer({ answer: "The limit was raised." })],
    worker: [call("made_up_tool", {}), read(), edit, report()],
  });
  const { tutti, model } = await machine(script);
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
    OTEL_EXPORTER_OTLP_PROTOCOL: "http/json",
    OTEL_EXPORTER_OTLP_HEADERS: "x-team=collector-key",
    OTEL_RESOURCE_ATTRIBUTES: "deployment.environment.name=staging",
  };

  const args = ["run", "Raise the limit", "--check", "grep 42 a.txt", "--verification", "V2", "--json"];
  const { stdout, stderr } = await tutti(args, { env });
  const run = JSON.parse(stdout || expect.fail(stderr));

  expect(run.status).toBe("completed");
  const spans = collector.spans();
  const named = (name) => spans.filter((span) => span.name === name);
  const parentOf = ({ parentSpanId }) => spans.find(({ spanId }) => spanId === parentSpanId);
  const traceId = createHash("sha256").update(run.id).digest("hex").slice(0, 32);
  expect(new Set(spans.map((span) => span.traceId))).toEqual(new Set([traceId]));
  expect(new Set(spans.map((span) => span["process.pid"])).size).toBe(3);
  expect(spans.filter((span) => !parentOf(span))).toMatchObject([
    { name: "run", "tutti.run.id": run.id, "tutti.run.status": "completed", "deployment.environment.name": "staging" },
  ]);
  for (const span of spans.filter(parentOf))
    expect(BigInt(span.startTimeUnixNano)).toBeGreaterThanOrEqual(BigInt(parentOf(span).startTimeUnixNano));

  const chats = named("chat scripted");
  expect(chats).toHaveLength(model.requests.length);
  expect(chats.reduce((sum, chat) => sum + chat["gen_ai.usage.input_tokens"], 0)).toBe(run.usage.inputTokens);
  expect(new Set(chats.map((chat) => `${chat["service.name"]}: ${parentOf(chat).name}`))).toEqual(
    new Set([
      "tutti-conductor: invoke_agent lead",
      "tutti-worker: invoke_agent builder",
      "tutti-verifier: invoke_agent verifier",
    ]),
  );
  expect(named("execute_tool edit_file").map((span) => parentOf(span).name)).toEqual(["invoke_agent builder"]);
  expect(named("execute_tool unknown")).toMatchObject([{ "error.type": "tool_error", status: { code: 2 } }]);
  expect(named("check").map((span) => span["tutti.check.passed"])).toEqual(expect.arrayContaining([false, true]));

  expect(collector.posts[0]).toMatchObject({ path: "/v1/traces", headers: { "x-team": "collector-key" } });
  expect(collector.posts.map(({ body }) => body).join()).not.toMatch(
    /limit|a\.txt|grep|made_up|Objective|collector-key/,
  );
});

test("spans go as protobuf unless JSON is asked for, and the collector's key is kept secret", async () => {
  const collector = await startCollector();
  setVariables({
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${collector.url}/own/path`,
    OTEL_EXPORTER_OTLP_TRACES_HEADERS: "authorization=Bearer%20key-12345678",
  });
  const stack = await startStack(team(), { workers: 0, verifiers: 0 });

  const run = await stack.run({ task: "Say key-12345678" });
  await stopAll(stack);

  expect(run.title).toBe("Say [secret]");
  expect(collector.posts).toMatchObject([{ path: "/own/path", headers: { "content-type": "application/x-protobuf" } }]);
  expect(collector.posts[0].body.includes(createHash("sha256").update(run.id).digest().subarray(0, 16))).toBe(true);
});

test("sampling keeps or drops a run whole", async () => {
  const collector = await startCollector();
  setVariables({
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
    OTEL_EXPORTER_OTLP_PROTOCOL: "http/json",
    OTEL_TRACES_SAMPLER: "parentbased_traceidratio",
    OTEL_TRACES_SAMPLER_ARG: "0.5",
  });
  const stack = await startStack(team(), { verifiers: 0 });
  const request = { task: "Read", workspace, plan: plan([explorer("a")]) };
  // The key decides the run's id, and so whether it is sampled.
  const keys = Array.from({ length: 8 }, (_, index) => ({ "idempotency-key": `sample-${index}` }));

  await Promise.all(keys.map((key) => stack.http("POST", "/v1/runs?wait=50", request, key)));
  await stopAll(stack);

  const tracesWith = (name) => collector.spans().flatMap((span) => (span.name === name ? span.traceId : []));
  expect(tracesWith("run").length).toSatisfy((count) => count > 0 && count < keys.length);
  expect(tracesWith("invoke_agent explorer").sort()).toEqual(tracesWith("run").sort());
});

test("a collector that never answers holds up neither runs nor the stop", async () => {
  const collector = await startCollector(() => {});
  setVariables({
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
    OTEL_EXPORTER_OTLP_TIMEOUT: "3600000",
    OTEL_BSP_EXPORT_TIMEOUT: "3600000",
    OTEL_BSP_SCHEDULE_DELAY: "1",
  });
  const stack = await startStack(team(), { verifiers: 0 });
  await stack.run({ task: "Say it" });
  await expect.poll(() => collector.posts.length).toBeGreaterThan(0);

  const run = await stack.run({ task: "Read", workspace, plan: plan([explorer("a")]) });
  await stopAll(stack);

  expect(run.status).toBe("completed");
});
