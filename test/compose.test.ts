// Runs the commands and settings of docker-compose.yml and the Dockerfile as plain processes. Only what a container
// would have to itself is changed: host names, ports and folders. The firewall is left out, since here it
// would be this machine's: packages/sandbox tests it, and the capabilities, in namespaces of its own.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Redis } from "ioredis";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { SettingsFile, variableOf } from "../packages/shared/src/settings/schema.ts";
import { root } from "../scripts/setup/commands.mjs";
import { freePort } from "./support/ports.ts";
import { spawnRedis } from "./support/redis.ts";
import { call, startScriptedModel } from "./support/scripted-model.ts";

const source = readFileSync(join(root, "docker-compose.yml"), "utf8");
const dockerfile = readFileSync(join(root, "Dockerfile"), "utf8");
const written = parse(source, { merge: true }).services;
const SECRETS = { REDIS_PASSWORD: "9f2c41d07a", TUTTI_TOKEN: "5be8a0c3d1" };

let folder;
beforeAll(() => {
  folder = mkdtempSync(join(tmpdir(), "tutti-compose-"));
});
afterAll(() => rmSync(folder, { recursive: true }));

/** The services as Compose would fill them in from `variables`, moved to loopback. */
function localServices(variables, ports) {
  const local = source
    .replace(/\$\{(\w+)(?::-([^}]*)|:\?[^}]*)?\}/g, (_, name, fallback) => variables[name] ?? fallback)
    .replace("@redis:", "@127.0.0.1:")
    .replaceAll("0.0.0.0", "127.0.0.1")
    .replace(/\b(6379|7420|7421)\b/g, (port) => ports[port]);
  const services = parse(local, { merge: true }).services;
  for (const service of Object.values(services)) {
    const given = Object.entries(service.environment).map(([name, value]) => [name, value ?? variables[name]]);
    service.env = { PATH: process.env.PATH, ...Object.fromEntries(given) };
  }
  return services;
}

/** Copies what the image holds, far from any node_modules, and gives the image's entry point. */
function layOutImage() {
  const app = join(folder, "app");
  for (const [, from, to] of dockerfile.matchAll(/^COPY --from=build \/source\/(\S+) (\S+)$/gm)) {
    cpSync(join(root, from), join(app, to), { recursive: true });
  }
  return JSON.parse(dockerfile.match(/^ENTRYPOINT (.*)$/m)[1]).map((word) => word.replace("/app", app));
}

function startContainer(name, [program, ...entry], { command, env }) {
  const home = join(folder, name);
  mkdirSync(home);
  const child = spawn(program, [...entry, ...command], {
    cwd: home,
    env: { ...env, TUTTI_HOME: home },
    stdio: ["ignore", "ignore", "inherit"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const exited = once(child, "exit");
  return () => {
    child.kill("SIGTERM");
    return exited;
  };
}

function isHealthy({ healthcheck, env }) {
  const [, program, ...args] = healthcheck.test;
  return spawnSync(program, args, { env }).status === 0;
}

const PLAN = {
  goal: "Say what each file holds",
  packages: ["a", "b", "c"].map((id) => ({ id, role: "explorer", objective: `Report on ${id}.txt` })),
};

/** No worker gets its first reply until three have asked, which takes three processes of one slot each. */
function teamOfThree() {
  let asked = 0;
  let release;
  const allAsked = new Promise((resolve) => {
    release = resolve;
  });
  return async ({ role, turn, text }) => {
    if (role === "lead") return turn === 1 ? call("submit_plan", PLAN) : call("submit_answer", { answer: "Fruit." });
    if (role === "verifier") return call("submit_verdict", { verdict: "pass" });
    if (turn > 1) return call("submit_report", { status: "complete", result: "It names a fruit." });
    if (++asked === 3) release();
    await allAsked;
    return call("read_file", { path: text.match(/Report on (\w\.txt)/)[1] });
  };
}

test("the services of the compose file, with three workers, complete a task and stop on SIGTERM", async () => {
  const model = await startScriptedModel(teamOfThree());
  onTestFinished(model.close);
  const conductorPort = await freePort();
  const operator = { TUTTI_MODEL: "openai-compatible/scripted", TUTTI_MODEL_URL: model.url, TUTTI_CONCURRENCY: "1" };
  const ports = { 6379: await freePort(), 7420: conductorPort };
  const container = async (name) =>
    localServices({ ...SECRETS, ...operator }, { ...ports, 7421: await freePort() })[name];
  const [redis, ...services] = await Promise.all(
    ["redis", "conductor", "verifier", "worker", "worker", "worker"].map(container),
  );
  const [, , worker] = services;
  expect([redis, worker].map(isHealthy)).toEqual([false, false]);

  const { port } = new URL(worker.env.TUTTI_REDIS_URL);
  onTestFinished(await spawnRedis([...redis.command.slice(1), "--bind", "127.0.0.1", "--port", port, "--dir", folder]));
  expect(isHealthy(redis)).toBe(true);
  expect(isHealthy({ ...redis, env: { PATH: process.env.PATH } })).toBe(false);
  const client = new Redis(worker.env.TUTTI_REDIS_URL);
  onTestFinished(() => client.disconnect());
  const configured = async (name) => (await client.config("GET", name))[1];
  expect(await Promise.all(["appendonly", "appendfsync", "maxmemory-policy"].map(configured))).toEqual([
    "yes",
    "always",
    "noeviction",
  ]);

  const entry = layOutImage();
  const stops = services.map((service, index) => startContainer(`container-${index}`, entry, service));
  for (const service of services) await expect.poll(() => isHealthy(service)).toBe(true);

  const response = await fetch(`http://127.0.0.1:${conductorPort}/v1/runs?wait=45`, {
    method: "POST",
    headers: { authorization: `Bearer ${SECRETS.TUTTI_TOKEN}`, "content-type": "application/json" },
    body: JSON.stringify({
      task: "What do the files hold?",
      workspace: { files: { "a.txt": "apple", "b.txt": "banana", "c.txt": "cherry" } },
      policy: { verification: "V2" },
    }),
  });

  expect(await response.json()).toMatchObject({ status: "completed", result: { answer: "Fruit.", verdict: "pass" } });
  expect(model.requests.map(({ lastText }) => lastText).join()).toContain("banana");
  expect(await Promise.all(stops.map((stop) => stop()))).toEqual(stops.map(() => [0, null]));
});

test("only the conductor is published, and only on loopback", () => {
  const published = Object.entries(written).flatMap(([name, { ports = [] }]) => ports.map((port) => [name, port]));

  expect(published).toEqual([["conductor", expect.stringMatching(/^127\.0\.0\.1:/)]]);
});

test("the services that run commands start behind the firewall, and the conductor has no privilege", () => {
  const entry = JSON.parse(dockerfile.match(/^ENTRYPOINT (.*)$/m)[1]);
  const guarded = {
    user: "root",
    entrypoint: ["tutti-firewall", ...entry],
    environment: { TUTTI_SANDBOX: "container" },
  };

  expect(written).toMatchObject({ worker: guarded, verifier: { ...guarded, cap_add: written.worker.cap_add } });
  expect([written.conductor.user, written.conductor.cap_add]).toEqual([undefined, undefined]);
});

test.each(Object.keys(SECRETS))("%s is required and has no default", (name) => {
  expect(source).toContain(`\${${name}:?Set ${name}`);
  expect(source).not.toMatch(new RegExp(`\\$\\{${name}:?-`));
});

test.each(["conductor", "worker", "verifier"])("the %s is given longer to stop than it takes", (name) => {
  const { stop_grace_period: grace, environment } = written[name];

  expect(Number(grace.match(/^(\d+)s$/)[1])).toBeGreaterThan(Number(environment.TUTTI_STOP_SECONDS));
});

test("the compose file passes on every setting that an operator may choose, and names none that does not exist", () => {
  const ownBusiness = ["home", "url", "stack", "redisPrefix", "redisWaitSeconds"];
  const settings = Object.keys(SettingsFile.shape).filter((name) => !ownBusiness.includes(name));
  const passed = Object.keys({ ...written.conductor.environment, ...written.worker.environment });

  expect(passed.filter((name) => name.startsWith("TUTTI_")).sort()).toEqual(settings.map(variableOf).sort());
});
