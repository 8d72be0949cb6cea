import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { Client } from "@tutti/client";
import { examineEquipment } from "@tutti/conductor/doctor";
import { expect, onTestFinished, test } from "vitest";
import { ledger } from "./mcp/servers.ts";
import { restrict } from "./redis/workout.ts";
import { machine } from "./support/cli.ts";
import { ownRedis, startCluster } from "./support/redis-groups.ts";
import { call } from "./support/scripted-model.ts";
import { startStack, TOKEN } from "./support/stack.ts";

const MODEL = "model openai-compatible/scripted";
const capable = ({ text }) => call("give_code", { code: /The code is (\d+)/.exec(text)[1] });

async function doctor({ tutti }, env = {}, args = []) {
  const { code, stdout, stderr } = await tutti(["doctor", "--json", ...args], { env });
  const { ok, examined, diagnoses } = JSON.parse(stdout || expect.fail(stderr));
  expect(code).toBe(ok ? 0 : 1);
  const said = (wanted) =>
    diagnoses.flatMap(({ status, subject, message, fix = "" }) =>
      status === wanted ? `${subject}: ${message} ${fix}` : [],
    );
  return { ok, examined, diagnoses, stdout, faults: said("fault"), warnings: said("warning"), fine: said("ok") };
}
const like = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

test("a sound machine passes, after a real trial of Redis, the sandbox, git and the model", async () => {
  const here = await machine(capable);

  const { ok, fine, warnings } = await doctor(here, { TUTTI_MODLE_URL: "x" });

  expect(ok).toBe(true);
  expect(fine).toEqual(
    expect.arrayContaining(like(/^redis: Version \d/, /^sandbox: A command ran/, /^git: Version \d/, /tool calls: /)),
  );
  expect(warnings).toContainEqual(expect.stringMatching(/TUTTI_MODLE_URL is no setting.*TUTTI_MODEL_URL/));
  expect(here.model.requests).toHaveLength(2);
});

test("a bare machine is told all that it lacks, and what to do about each", async () => {
  const here = await machine();
  const empty = join(here.root, "empty");
  mkdirSync(empty);

  const { code, stdout } = await here.tutti(["doctor"], { env: { PATH: empty, TUTTI_MODEL: "" } });

  expect(code).toBe(1);
  expect(stdout).toMatch(/^git\n {2}FAULT .*Install git/m);
  expect(stdout).toMatch(/^redis\n {2}FAULT .*install redis/m);
  expect(stdout).toMatch(/^model\n {2}FAULT .*Set TUTTI_MODEL/m);
  expect(stdout).toMatch(/\n\d faults.*\n$/);
});

test("a setting that is not valid is a finding, in JSON too", async () => {
  const { faults } = await doctor(await machine(), { TUTTI_CONCURRENCY: "many" });

  expect(faults).toEqual(like(/^settings: TUTTI_CONCURRENCY /));
});

test("B12: a server that cuts prompts in silence is found before any run", async () => {
  const cutting = (request) =>
    request.text.length < 8000 ? capable(request) : { content: "Something about a fox.", usage: { input: 2051 } };

  const { faults } = await doctor(await machine(cutting));

  expect(faults).toEqual(like(new RegExp(`^${MODEL}: context: .*2,?051`)));
});

test("a model that refuses the key, and a search that is down, are faults that show no key", async () => {
  const key = "sk-0123456789abcdef";
  const here = await machine(() => ({ status: 401, body: { error: { message: `Wrong key ${key}.` } } }));
  const searx = createServer((_, response) => response.writeHead(500).end()).listen(0, "127.0.0.1");
  await once(searx, "listening");
  onTestFinished(() => void searx.close());
  const env = { TUTTI_MODEL_KEY: key, TUTTI_SEARXNG_URL: `http://127.0.0.1:${searx.address().port}` };

  const { faults, stdout } = await doctor(here, env);

  expect(faults).toEqual(like(/^model .*Wrong key/, /^search: .*500/));
  expect(stdout).not.toContain(key);
});

test("a Redis that evicts is a fault, and one that keeps nothing on disk a warning", async () => {
  const here = await machine();
  const examine = async (config) =>
    doctor(here, { TUTTI_REDIS_URL: (await ownRedis({ config })).url }, ["--calls", "none"]);

  const [evicting, forgetful] = await Promise.all([
    examine({ "maxmemory-policy": "allkeys-lru" }),
    examine({ appendonly: "no" }),
  ]);

  expect(evicting.faults).toEqual(like(/^redis: .*evicts keys.*noeviction/));
  expect(forgetful.faults).toEqual([]);
  expect(forgetful.warnings).toContainEqual(expect.stringMatching(/^redis: .*Set appendonly to yes/));
  expect(here.model.requests).toEqual([]);
});

test("against TUTTI_URL the conductor tries its own model, and missing roles are named", async () => {
  const [here, stack] = await Promise.all([machine(), startStack(capable, { verifiers: 0 })]);
  const { token } = await new Client({ url: stack.url, token: TOKEN }).createKey({ tenant: "owl" });
  const as = (TUTTI_TOKEN) => doctor(here, { TUTTI_URL: stack.url, TUTTI_TOKEN });

  const [admin, tenant, stranger] = await Promise.all([TOKEN, token, "wrong-token"].map(as));

  const missing = like(/^fleet: No live process serves verifier, checks.*`tutti verifier`/);
  expect(admin.faults).toEqual(missing);
  expect(admin.diagnoses.find(({ subject }) => subject === "sandbox").where).toEqual(like(/^worker on /));
  expect([stack.model.requests.length, here.model.requests.length]).toEqual([2, 0]);
  expect(tenant.faults).toEqual(missing);
  expect(new Set(tenant.diagnoses.map(({ subject }) => subject))).toEqual(new Set(["conductor", "fleet"]));
  expect(stranger.faults).toEqual(like(/^conductor: .*Set TUTTI_TOKEN/));
});

test("a worker that lacks the model's address, or the fleet's cap, is a fault", async () => {
  const limits = { "openai-compatible/a": { contextWindow: 8000 }, "openai-compatible/b": { contextWindow: 9000 } };
  const stack = await startStack(capable, { workers: 0, settings: { dailyTokens: 500_000, modelLimits: limits } });
  const reordered = Object.fromEntries(Object.entries(limits).reverse());
  await stack.add("worker", { modelUrl: undefined, dailyTokens: undefined, modelLimits: reordered });

  const { diagnoses } = await new Client({ url: stack.url, token: TOKEN }).checkUp({ calls: "none" });

  expect(diagnoses.filter(({ status }) => status === "fault")).toMatchObject([
    { message: expect.stringMatching(/^TUTTI_DAILY_TOKENS differs.* against worker on /) },
    { message: expect.stringContaining("set TUTTI_MODEL_URL"), where: like(/^worker on /) },
  ]);
});

test("an MCP server that does not start, or lacks a tool that the settings name, is a fault", async () => {
  const { bank } = ledger().settings.mcpServers;
  const servers = { bank, typo: { ...bank, readOnly: ["balanse"] }, gone: { ...bank, command: "no-such-program" } };

  const { faults, fine } = await doctor(await machine(capable), { TUTTI_MCP_SERVERS: JSON.stringify(servers) });

  expect(fine).toContainEqual(expect.stringMatching(/^mcp bank: Agents get .*balance/));
  expect(faults).toEqual(like(/^mcp typo: .*"balanse".*also has "balance"/, /^mcp gone: It cannot be used: /));
});

test("on a cluster, with only the manual's permissions, every node and every process is examined", async () => {
  const { url, masters } = await startCluster();
  for (const master of masters) await restrict(master, "cluster-password", { cluster: true });
  const settings = { redisUrl: url.replace("://", "://tutti:cluster-password@"), redisPrefix: "tutti" };
  const stack = await startStack(capable, { settings, workers: 3 });

  const { diagnoses } = await new Client({ url: stack.url, token: TOKEN }).checkUp({ calls: "none" });

  const fine = diagnoses.filter(({ status }) => status === "ok").map(({ message }) => message);
  expect(fine).toEqual(
    expect.arrayContaining(like(...masters.map(({ host }) => `at ${host} `), /builder 3.*checks 1/)),
  );
});

test("a running `tutti up` is what is examined", async () => {
  const here = await machine(capable);
  const up = here.start(["up"]);
  const url = await up.says(/is up at (\S+)/);

  const { ok, examined, fine } = await doctor(here, { TUTTI_MODEL: "" });

  expect({ ok, examined }).toEqual({ ok: true, examined: expect.stringContaining(url) });
  expect(fine).toContainEqual(expect.stringMatching(/^fleet: .*lead 1.*builder 1.*checks 1/));
});

test("a guard that container mode lacks is a fault", () => {
  const sandbox = { kind: "container", shortcomings: ["Commands can reach the network."] };

  expect(examineEquipment({ git: { version: "2" }, sandbox })).toContainEqual(
    expect.objectContaining({ status: "fault", message: "Commands can reach the network." }),
  );
});
