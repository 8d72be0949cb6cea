import { once } from "node:events";
import { createServer } from "node:net";
import { Client } from "@tutti/client";
import { FleetStatus } from "@tutti/contract";
import { expect, onTestFinished, test } from "vitest";
import { freePort } from "./support/ports.ts";
import { spawnRedis } from "./support/redis.ts";
import { call } from "./support/scripted-model.ts";
import { apiAt, startStack, TOKEN } from "./support/stack.ts";
import { answer, explorer, gate, never, plan, read, report, team, workspace } from "./support/team.ts";

const METRICS_TOKEN = "metrics-token-1";
const NONE = { conductors: 0, workers: 0, verifiers: 0 };

/** Adds a service that has an ops port. */
async function addWatched(stack, kind, settings = {}) {
  const opsPort = await freePort();
  const service = await stack.add(kind, { opsPort, metricsToken: METRICS_TOKEN, ...settings });
  const get = (path, token = METRICS_TOKEN) =>
    fetch(`http://127.0.0.1:${opsPort}${path}`, { headers: token ? { authorization: `Bearer ${token}` } : {} });
  const page = async () => (await get("/metrics")).text();
  const samples = async () =>
    Object.fromEntries([...(await page()).matchAll(/^tutti_(.+) (\S+)$/gm)].map(([, name, value]) => [name, +value]));
  return Object.assign(service, { get, page, samples });
}

test("each service counts its own work, and the counts add up to the run's", async () => {
  const unbacked = report({ evidence: [{ claim: "It is so", source: "b.txt", quote: "Never read at all." }] });
  const stack = await startStack(team({ worker: [call("made_up_tool", {}), read(), unbacked, report()] }), {
    ...NONE,
    settings: { prices: { "openai-compatible/scripted": { input: 2, output: 10 } } },
  });
  const services = await Promise.all(["conductor", "worker", "verifier"].map((kind) => addWatched(stack, kind)));
  const api = apiAt(services[0].url);

  const run = await api.run({
    task: "A private question",
    workspace,
    plan: plan([explorer("private-name")]),
    policy: { verification: "V2" },
  });

  expect(run.status).toBe("completed");
  const [conductor, worker, verifier] = await Promise.all(services.map((service) => service.samples()));
  const total = (name) => conductor[name] + worker[name] + verifier[name];
  const labels = 'tenant="default",model="openai-compatible/scripted"';
  expect(total('model_calls_total{model="openai-compatible/scripted",outcome="ok"}')).toBe(run.usage.modelCalls);
  expect(total(`tokens_total{${labels},type="input"}`)).toBe(run.usage.inputTokens);
  expect(total(`tokens_total{${labels},type="output"}`)).toBe(run.usage.outputTokens);
  expect(total(`spend_usd_total{${labels}}`)).toBeCloseTo(run.usage.usd, 6);
  expect(conductor).toMatchObject({
    'runs_started_total{tenant="default"}': 1,
    'runs_finished_total{tenant="default",status="completed"}': 1,
    'challenges_total{of="report"}': 1,
    'verdicts_total{verdict="pass"}': 1,
  });
  expect(worker).toMatchObject({
    'tool_calls_total{tool="read_file",outcome="ok"}': 1,
    'tool_calls_total{tool="unknown",outcome="failed"}': 1,
    'jobs_total{role="explorer",outcome="report"}': 2,
    'role_served{role="builder"}': 1,
    places_taken: 0,
  });
  for (const service of services) {
    expect(await service.page()).toContain("process_resident_memory_bytes");
    expect(await service.page()).not.toMatch(/made_up|private|a\.txt|run_[0-9a-f]{24}/);
  }
});

test("a conductor gives the depth of each queue, which falls as workers come", async () => {
  const held = gate();
  const stack = await startStack(team({ worker: [held.before(read()), report()] }), NONE);
  const conductor = await addWatched(stack, "conductor");
  const api = apiAt(conductor.url);
  const explorers = (waiting, active) => ({
    'queue_jobs{queue="explorer",state="waiting"}': waiting,
    'queue_jobs{queue="explorer",state="active"}': active,
    'queue_jobs{queue="builder",state="waiting"}': 0,
  });

  const run = await api.submit({ task: "Read", workspace, plan: plan(["a", "b", "c"].map((id) => explorer(id))) });
  await expect.poll(conductor.samples).toMatchObject({ ...explorers(3, 0), runs_live: 1 });
  const worker = await addWatched(stack, "worker", { concurrency: 2 });
  await expect.poll(conductor.samples).toMatchObject(explorers(1, 2));
  await expect.poll(worker.samples).toMatchObject({ places: 2, places_taken: 2 });
  held.open();
  await api.settled(run);

  await expect.poll(conductor.samples).toMatchObject({ ...explorers(0, 0), runs_live: 0 });
});

test("a recovery and a failed model call are counted by the process that saw them", async () => {
  const replies = [never, () => ({ status: 500, body: { error: { message: "Try again." } } }), read];
  const stack = await startStack(team({ worker: [() => replies.shift()(), report()] }), {
    processes: ["worker"],
    verifiers: 0,
  });
  const run = await stack.submit({ task: "Read", workspace, plan: plan([explorer("a")]) });
  await expect.poll(() => replies.length).toBe(2);

  await stack.workers[0].signal("SIGKILL");
  const heir = await addWatched(stack, "worker");
  await stack.settled(run);

  expect(await heir.samples()).toMatchObject({
    recoveries_total: 1,
    'model_calls_total{model="openai-compatible/scripted",outcome="transient"}': 1,
    'model_calls_total{model="openai-compatible/scripted",outcome="ok"}': 2,
  });
});

test("metrics need their own token, and health checks none", async () => {
  const stack = await startStack(team(), NONE);
  const [guarded, off] = await Promise.all([
    addWatched(stack, "worker"),
    addWatched(stack, "verifier", { metricsToken: undefined }),
  ]);
  const status = async (service, ...request) => (await service.get(...request)).status;

  expect(await Promise.all(["", "wrong", TOKEN].map((token) => status(guarded, "/metrics", token)))).toEqual([
    401, 401, 401,
  ]);
  expect([await status(guarded, "/healthz", ""), await status(off, "/readyz", "")]).toEqual([200, 200]);
  expect(await (await off.get("/metrics", "")).text()).toContain("Set TUTTI_METRICS_TOKEN");
});

test("a service that is stopping is alive and not ready", async () => {
  const held = gate();
  const stack = await startStack(team({ worker: [held.before(read()), report()] }), { workers: 0, verifiers: 0 });
  const worker = await addWatched(stack, "worker", { stopSeconds: 30 });
  await stack.submit({ task: "Read", workspace, plan: plan([explorer("a")]) });
  await expect.poll(() => stack.model.requests.length).toBe(1);

  const stopped = worker.stop();

  expect(await (await worker.get("/readyz")).text()).toBe("The worker is stopping.\n");
  expect((await worker.get("/healthz")).status).toBe(200);
  held.open();
  await stopped;
  await expect(worker.get("/healthz")).rejects.toThrow();
});

test("without Redis a service is alive and not ready, and gives no queue depth", async () => {
  const port = await freePort();
  const startRedis = () => spawnRedis(["--bind", "127.0.0.1", "--port", `${port}`, "--save", ""]);
  let stopRedis = await startRedis();
  onTestFinished(() => stopRedis());
  const stack = await startStack(team(), NONE);
  const conductor = await addWatched(stack, "conductor", { redisUrl: `redis://127.0.0.1:${port}` });
  const readiness = async () => (await conductor.get("/readyz")).status;

  await stopRedis();
  await expect.poll(readiness).toBe(503);
  expect((await conductor.get("/healthz")).status).toBe(200);
  expect(await conductor.page()).not.toContain("tutti_queue_jobs");

  stopRedis = await startRedis();
  await expect.poll(readiness).toBe(200);
  expect(await conductor.page()).toContain("tutti_queue_jobs");
});

test("an ops port that is taken is refused by name", async () => {
  const other = createServer().listen(0, "127.0.0.1");
  await once(other, "listening");
  onTestFinished(() => void other.close());
  const stack = await startStack(team(), NONE);

  await expect(stack.add("worker", { opsPort: other.address().port })).rejects.toThrow(/TUTTI_OPS_PORT.*in use/);
});

test("the fleet lists the processes that live, with their roles, places and sandbox", async () => {
  const stack = await startStack(team({ worker: [never], lead: [answer()] }), {
    processes: ["verifier"],
    settings: { concurrency: 5 },
  });
  await stack.submit({ task: "Read", workspace, plan: plan([explorer("a")]) });
  await expect.poll(() => stack.model.requests.length).toBe(1);
  const fleet = async () => (await stack.http("GET", "/v1/fleet")).body;

  const { processes, queues, liveRuns } = FleetStatus.parse(await fleet());

  const [conductor, verifier, worker] = processes.toSorted((a, b) => a.service.localeCompare(b.service));
  expect(processes).toHaveLength(3);
  expect(conductor.machine.equipment).toEqual({ git: { version: expect.stringMatching(/^\d/) } });
  expect(verifier).toMatchObject({ roles: ["verifier", "checks"], machine: { pid: stack.verifiers[0].pid } });
  expect(worker).toMatchObject({ state: "ready", places: { total: 5, taken: 1 } });
  expect(worker.machine.equipment.sandbox.kind).toMatch(/bubblewrap|macos/);
  expect(queues).toContainEqual({ queue: "explorer", waiting: 0, active: 1, delayed: 0 });
  expect(liveRuns).toBe(1);

  await stack.verifiers[0].signal("SIGSTOP");
  await expect.poll(async () => (await fleet()).processes.map(({ service }) => service)).not.toContain("verifier");
});

test("a tenant is shown its own spend and no machine, and the operator all of both", async () => {
  const stack = await startStack(team(), { ...NONE, settings: { dailyTokens: 1_000_000 } });
  const conductor = await addWatched(stack, "conductor");
  const api = apiAt(conductor.url);
  const as = async (tenant) => {
    const { token } = await new Client({ url: api.url, token: TOKEN }).createKey({ tenant });
    const client = new Client({ url: api.url, token });
    const { usage } = await client.wait((await client.submit({ task: "Say it" })).id);
    return { client, spent: { tenant, tokens: usage.inputTokens + usage.outputTokens, cap: { tokens: 1_000_000 } } };
  };
  const [fox, owl] = await Promise.all([as("fox"), as("owl")]);

  const seen = await owl.client.fleet();

  expect(seen.spend).toMatchObject([owl.spent]);
  expect(seen.processes).toEqual([expect.not.objectContaining({ machine: expect.anything() })]);
  expect((await api.http("GET", "/v1/fleet")).body.spend).toMatchObject([fox.spent, owl.spent]);
  expect(await conductor.samples()).toMatchObject({
    'daily_spend{tenant="fox",unit="tokens"}': fox.spent.tokens,
    'daily_cap{tenant="fox",unit="tokens"}': 1_000_000,
  });
  await expect(owl.client.checkUp({ calls: "none" })).rejects.toMatchObject({ status: 403 });
});
