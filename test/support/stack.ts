import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { startConductor } from "@tutti/conductor";
import { loadSettings, variableOf } from "@tutti/shared";
import { startVerifier } from "@tutti/verifier";
import { startWorker } from "@tutti/worker";
import { expect, inject, onTestFinished } from "vitest";
import { startScriptedModel } from "./scripted-model.ts";

export const TOKEN = "test-token";
const BIN = fileURLToPath(new URL("../../bin/tutti.js", import.meta.url));
const STARTERS = { conductor: startConductor, worker: startWorker, verifier: startVerifier };

/**
 * The three services on real Redis, with a scripted model, for the length of one test. They run in the test's own
 * process, or with `processes` (true, or a list of kinds) as `tutti conductor` and so on, which a test can signal. At
 * the end of the test the model must have refused no request.
 */
export async function startStack(script, options = {}) {
  const { settings: overrides = {}, processes = false, conductors = 1, workers = 1, verifiers = 1, window } = options;
  const model = await startScriptedModel(script, { window });
  const settings = loadSettings({
    env: {},
    folder: tmpdir(),
    flags: {
      redisUrl: inject("redisUrl"),
      redisPrefix: `test-${randomUUID()}`,
      port: 0,
      token: TOKEN,
      model: "openai-compatible/scripted",
      modelUrl: model.url,
      logLevel: "silent",
      stopSeconds: 0.2,
      ...overrides,
    },
  });

  const homes = await mkdtemp(join(tmpdir(), "tutti-homes-"));
  const started = [];
  const add = async (kind, extra = {}) => {
    // Each service has a home of its own, as it would on a machine of its own.
    const own = { ...settings, home: join(homes, randomUUID()), ...extra };
    const isProcess = Array.isArray(processes) ? processes.includes(kind) : processes;
    const service = Object.assign(await (isProcess ? spawnService(kind, own) : STARTERS[kind](own)), { kind });
    started.push(service);
    return service;
  };
  const several = (kind, count) => Promise.all(Array.from({ length: count }, () => add(kind)));
  onTestFinished(async () => {
    await Promise.all(started.map((service) => (service.pid ? service.signal("SIGKILL") : service.stop())));
    await model.close();
    await rm(homes, { recursive: true, force: true, maxRetries: 3 }).catch(() => {});
    expect(model.errors).toEqual([]);
    if (!window) expect(model.rejections).toEqual([]);
  });

  const services = await Promise.all([
    several("conductor", conductors),
    several("worker", workers),
    several("verifier", verifiers),
  ]);
  return {
    model,
    settings,
    add,
    conductors: services[0],
    workers: services[1],
    verifiers: services[2],
    ...apiAt(services[0][0]?.url),
  };
}

async function spawnService(kind, settings) {
  const logLevel = settings.logLevel === "debug" ? "debug" : "info";
  const env = { PATH: process.env.PATH, ...settingsAsEnv({ ...settings, logLevel }) };
  const child = spawn(process.execPath, [BIN, kind], { env, cwd: tmpdir(), stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const logs = [];
  const ready = await new Promise((resolve, reject) => {
    createInterface(child.stdout).on("line", (line) => {
      logs.push(JSON.parse(line));
      if (logs.at(-1).msg === "ready") resolve(logs.at(-1));
    });
    exited.then(() => reject(new Error(`The ${kind} did not start.`)));
  });
  return {
    url: ready.url,
    pid: child.pid,
    logs,
    /** For a signal that ends the process, resolves to its exit code. */
    async signal(name) {
      child.kill(name);
      return name === "SIGKILL" || name === "SIGTERM" ? (await exited)[0] : undefined;
    },
  };
}

/** The HTTP API of one conductor. */
export function apiAt(url, token = TOKEN) {
  const http = async (method, path, body, headers = {}) => {
    const response = await fetch(`${url}${path}`, {
      method,
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json", ...headers },
      body: typeof body === "string" || body === undefined ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = response.headers.get("content-type")?.includes("json");
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text || undefined };
  };
  const succeed = async (...request) => {
    const { status, body } = await http(...request);
    if (status >= 300) throw new Error(`${request[0]} ${request[1]} gave ${status}: ${body.detail}`);
    return body;
  };
  const events = async ({ id }, type) => {
    const page = await succeed("GET", `/v1/runs/${id}/events`);
    return page.events.filter((event) => !type || event.type === type);
  };
  return {
    url,
    token,
    http,
    events,
    /** The same API with a new key of a tenant. */
    async tenant(tenant, more = {}) {
      const key = await succeed("POST", "/v1/keys", { tenant, ...more });
      return { ...apiAt(url, key.token), key };
    },
    submit: (request) => succeed("POST", "/v1/runs", request),
    /** Submits, and waits until the run ends or waits for a person. */
    run: (request) => succeed("POST", "/v1/runs?wait=50", request),
    settled: ({ id }) => succeed("GET", `/v1/runs/${id}?wait=50`),
    get: ({ id }) => succeed("GET", `/v1/runs/${id}`),
    reply: ({ id }, text) => succeed("POST", `/v1/runs/${id}/messages`, { text }),
    cancel: ({ id }) => succeed("POST", `/v1/runs/${id}/cancel`),
    /** Resolves once the run has had `count` events of this type. */
    reached: (run, type, count = 1) =>
      expect.poll(async () => (await events(run, type)).length, { interval: 20 }).toBeGreaterThanOrEqual(count),
  };
}

/** The same settings as variables, for a child process. */
function settingsAsEnv(settings) {
  const entries = Object.entries(settings).filter(([, value]) => value !== undefined);
  return Object.fromEntries(
    entries.map(([name, value]) => [variableOf(name), typeof value === "object" ? JSON.stringify(value) : `${value}`]),
  );
}
