import { openBackbone } from "@tutti/shared";
import { Redis } from "ioredis";
import { expect, onTestFinished, test } from "vitest";
import { RunActor } from "../../services/conductor/src/actor/run-actor.ts";
import { machine } from "../support/cli.ts";
import { call } from "../support/scripted-model.ts";
import { apiAt, startStack } from "../support/stack.ts";
import { answer, never, team } from "../support/team.ts";
import { startReceiver } from "./receiver.ts";

const start = (script, { settings, ...more } = {}) =>
  startStack(script, { workers: 0, verifiers: 0, settings: { allowedHosts: ["127.0.0.1"], ...settings }, ...more });
const asking = team({ lead: [call("ask_user", { question: "Which city?" }), answer()] });

function agendaOf({ settings }) {
  const redis = new Redis(settings.redisUrl);
  onTestFinished(() => redis.disconnect());
  const keys = () => redis.keys(`${settings.redisPrefix}:{webhooks}:*`);
  return { keys, emptied: () => expect.poll(keys).toEqual([]) };
}

test("a run's wait and its end are each delivered once, signed, with two conductors", async () => {
  const stack = await start(asking, { conductors: 2 });
  const { webhook, got, received } = await startReceiver();
  const request = { task: "Find it", webhook, metadata: { ticket: "7" } };
  const submit = (body) => stack.http("POST", "/v1/runs?wait=50", body, { "idempotency-key": "once" });
  const run = (await submit(request)).body;
  const data = { runId: run.id, title: "Find it", metadata: { ticket: "7" } };
  expect(await got(1)).toMatchObject([
    { type: "run.waiting", data: { ...data, status: "waiting", waiting: { message: "Which city?" } } },
  ]);
  await apiAt(stack.conductors[1].url).reply(run, "Paris");
  const [, last] = await got(2);
  const ended = await stack.get(run);
  expect(last).toMatchObject({ type: "run.finished", timestamp: ended.finishedAt, data: { status: "completed" } });

  expect((await submit(request)).status).toBe(200);
  expect((await submit({ ...request, task: "Another" })).status).toBe(422);
  await agendaOf(stack).emptied();
  expect(new Set(received.map(({ id }) => id)).size).toBe(2);
  expect(received).toHaveLength(2);
  const shown = JSON.stringify([ended, await stack.events(run), stack.model.requests.map(({ text }) => text)]);
  expect(shown).not.toContain(webhook.secret);
});

test("a tenant's webhook hears only its own runs and events, and no hidden routing", async () => {
  const { webhook, got, received } = await startReceiver();
  const webhooks = { owl: [{ ...webhook, events: ["run.finished"] }] };
  const stack = await start(asking, { settings: { webhooks } });
  const [owl, fox] = await Promise.all(["owl", "fox"].map((name) => stack.tenant(name)));
  await fox.run({ task: "Hello" });
  expect(await agendaOf(stack).keys()).toEqual([]);
  await owl.cancel(await owl.run({ task: "Hello" }));
  await got(1);
  stack.model.setScript(() => ({ status: 401, body: { error: { message: "Bad key for scripted" } } }));
  const hidden = await owl.run({ task: "Hello", policy: "recursive" });
  expect((await got(2)).map(({ data }) => [data.status, data.error])).toEqual([
    ["cancelled", undefined],
    ["failed", hidden.error],
  ]);
  expect(received[1].body).not.toContain("scripted");
});

test("a failure is retried with the same id and body, a redirect is not followed, and 410 ends it", async () => {
  const stack = await start(team());
  const moved = await startReceiver((count, response) => {
    response.setHeader("location", "/elsewhere");
    return count === 1 ? 307 : 200;
  });
  const gone = await startReceiver(() => 410);
  for (const { webhook } of [moved, gone]) await stack.run({ task: "Hello", webhook });
  await moved.got(2);
  await agendaOf(stack).emptied();
  const [first, ...later] = moved.received.map(({ path, id, body }) => ({ path, id, body }));
  expect(later).toEqual([first]);
  expect(gone.received).toHaveLength(1);
});

test("a private address is refused, in the request and again on the connection", async () => {
  const [own, asked] = await Promise.all([startReceiver(), startReceiver()]);
  const settings = { allowedHosts: [], webhooks: { default: [own.webhook] } };
  const stack = await start(team(), { settings, processes: true });
  const refused = async (more) =>
    (await stack.http("POST", "/v1/runs", { task: "Hello", webhook: { ...asked.webhook, ...more } })).body.detail;
  expect(await refused({})).toMatch(/^webhook.url: .*private address/);
  expect(await refused({ url: asked.webhook.url.replace("127.0.0.1", "localhost") })).toMatch("private address");
  expect(await refused({ url: asked.webhook.url.replace("//", "//me:pw@") })).toMatch("may not hold a login");
  expect(await refused({ secret: "hunter2" })).toMatch(/^webhook.secret: .*openssl rand/);

  await stack.run({ task: "Hello" });
  const { logs } = stack.conductors[0];
  await expect.poll(() => logs.find(({ msg }) => msg === "webhook failed")?.answer).toMatch("private address");
  expect([own.received, asked.received]).toEqual([[], []]);
  expect(JSON.stringify(logs)).not.toMatch(/whsec_|\/hook/);
});

test("a silent endpoint holds up neither runs nor other webhooks", async () => {
  const stack = await start(team());
  const [silent, healthy] = await Promise.all([startReceiver(() => undefined), startReceiver()]);
  await Promise.all(Array.from({ length: 40 }, () => stack.run({ task: "Hello", webhook: silent.webhook })));
  await silent.got(32);
  await stack.run({ task: "Hello", webhook: healthy.webhook });
  await healthy.got(1);
  expect(silent.received).toHaveLength(32);
});

test("deliveries past a host's places take their turn as places come free", async () => {
  const stack = await start(team());
  const held = [];
  const { webhook, got, received } = await startReceiver((count, response) =>
    count > 32 ? 204 : void held.push(response),
  );
  await Promise.all(Array.from({ length: 40 }, () => stack.run({ task: "Hello", webhook })));
  await got(32);
  for (const response of held) response.end();
  await got(40);
  await agendaOf(stack).emptied();
  expect(new Set(received.map(({ id }) => id)).size).toBe(40);
  expect(received).toHaveLength(40);
});

test("nothing more is sent or kept of a deleted run, or of a refused request", async () => {
  const stack = await start(team());
  const { webhook, got, received } = await startReceiver(() => 500);
  expect((await stack.http("POST", "/v1/runs", { task: "Hello", webhook, policy: "nope" })).status).toBe(400);
  expect(await agendaOf(stack).keys()).toEqual([]);
  const run = await stack.run({ task: "Hello", webhook });
  await got(1);
  await stack.http("DELETE", `/v1/runs/${run.id}`);
  await agendaOf(stack).emptied();
  expect(received.length).toBeLessThan(3);
});

test("it is delivered after a crash in mid-delivery, and after one between a run's end and the queueing", async () => {
  const stack = await start(team({ lead: (request) => (request.text.includes("Hang") ? never() : answer()) }), {
    processes: true,
  });
  const [first] = stack.conductors;
  const [cut, unqueued] = await Promise.all([startReceiver((count) => count > 1 && 204), startReceiver()]);
  const live = await stack.submit({ task: "Hang", webhook: unqueued.webhook });
  await stack.run({ task: "Hello", webhook: cut.webhook });
  await cut.got(1);
  await first.signal("SIGKILL");

  // The end is committed by an actor with no webhooks beside it, which is all that such a crash leaves.
  const backbone = await openBackbone("conductor", stack.settings);
  await new RunActor(backbone).deliver(live.id, { type: "cancel" });
  await stack.add("conductor");
  expect(await unqueued.got(1)).toMatchObject([{ data: { runId: live.id, status: "cancelled" } }]);
  await cut.got(2);
  expect(cut.received[1].id).toBe(cut.received[0].id);
  await backbone.close();
});

test("a one-off `tutti run` delivers before it leaves, and the next stack retries what failed", async () => {
  let status = 500;
  const { webhook, got, received } = await startReceiver(() => status);
  const { tutti, start } = await machine();
  const env = { TUTTI_ALLOWED_HOSTS: "127.0.0.1", TUTTI_WEBHOOKS: JSON.stringify({ default: [webhook] }) };
  expect((await tutti(["run", "Hello", "--no-workspace"], { env })).code).toBe(0);
  const tries = received.length;
  expect(tries).toBeGreaterThan(0);
  status = 204;
  const up = start(["up"], { env });
  expect((await got(tries + 1)).at(-1).data.status).toBe("completed");
  up.child.kill("SIGTERM");
  await up.ended;
});
