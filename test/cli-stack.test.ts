import { once } from "node:events";
import { chmodSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { Redis } from "ioredis";
import { expect, inject, onTestFinished, test } from "vitest";
import { socketFolder } from "../packages/cli/src/stack/home.ts";
import { answer, machine, REDIS, RUN_ID, silence } from "./support/cli.ts";
import { freePort } from "./support/ports.ts";
import { call } from "./support/scripted-model.ts";

const UP_URL = /Tutti is up at (\S+)/;

function gate() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

test("two commands at once share one durable, private Redis and keep to their own models", async () => {
  const gates = { red: gate(), blue: gate() };
  const { start, model, processes, home } = await machine(async (request) => {
    await gates[request.model].opened;
    return answer(`${request.model} did ${/job-\w+/.exec(request.text)}`);
  });
  const [red, blue] = ["red", "blue"].map((name) =>
    start(["run", `job-${name}`, "--model", `openai-compatible/${name}`], {
      env: { TUTTI_MODEL_LEAD: "openai-compatible/overridden" },
    }),
  );
  await expect.poll(() => model.requests).toHaveLength(2);
  expect(processes(/supervised/)).toHaveLength(6);
  const servers = processes(REDIS);
  expect(servers).toHaveLength(1);

  const redis = new Redis(join(home, "run/redis.sock"));
  const wanted = { appendonly: "yes", appendfsync: "always", "maxmemory-policy": "noeviction", port: "0" };
  for (const [name, value] of Object.entries({ ...wanted, dir: join(home, "redis") })) {
    expect(await redis.config("GET", name)).toEqual([name, value]);
  }
  redis.disconnect();
  expect(statSync(join(home, "run")).mode & 0o777).toBe(0o700);

  gates.red.open();
  expect(await red.ended).toMatchObject({ code: 0, stdout: "red did job-red\n" });
  expect(processes(REDIS)).toEqual(servers);
  gates.blue.open();
  expect(await blue.ended).toMatchObject({ code: 0, stdout: "blue did job-blue\n" });
  expect(processes()).toEqual([]);
});

test("commands that come and go all find Redis, and no two servers ever overlap", async () => {
  const { tutti, home } = await machine();
  const oneAfterAnother = async () => [await tutti(["runs"]), await tutti(["runs"]), await tutti(["runs"])];
  const results = (await Promise.all([oneAfterAnother(), oneAfterAnother(), oneAfterAnother()])).flat();
  expect(results).toEqual(Array(9).fill({ code: 0, stdout: "", stderr: "There are no runs.\n" }));
  const lives = readFileSync(join(home, "logs/redis.log"), "utf8").match(/is starting|ready to exit/g);
  expect(lives.join(",")).toMatch(/^(is starting,ready to exit,?)+$/);
});

test("a killed command leaves no process, and its run goes on only when asked, repeating nothing", async () => {
  const { start, tutti, model, processes } = await machine(({ turn }) =>
    turn === 1 ? call("read_file", { path: "a.txt" }) : silence(),
  );
  const command = start(["run", "FIRST"]);
  const id = await command.says(RUN_ID);
  const watcher = start(["watch", id]);
  await watcher.says(/read_file/);
  await expect.poll(() => model.requests).toHaveLength(2);
  command.child.kill("SIGKILL");
  const told = { code: 1, stderr: expect.stringContaining(`tutti run --resume ${id}`) };
  expect(await watcher.ended).toMatchObject(told);
  await expect.poll(processes).toEqual([]);

  model.setScript(() => answer("Finished."));
  expect((await tutti(["run", "SECOND"])).code).toBe(0);
  expect(await tutti(["watch", id])).toMatchObject(told);
  expect((await tutti(["runs"])).stdout).toMatch(/running \(interrupted\).*FIRST/);
  const turns = () => model.requests.filter(({ text }) => text.includes("FIRST")).map(({ turn }) => turn);
  expect(turns()).toEqual([1, 2]);

  expect(await tutti(["run", "--resume", id])).toMatchObject({ code: 0, stdout: "Finished.\n" });
  expect(turns()).toEqual([1, 2, 2]);
});

test("Redis goes even when its keeper is killed with the command, and the run can then be cancelled", async () => {
  const { start, tutti, model, processes } = await machine(silence);
  const command = start(["run", "t"]);
  const id = await command.says(RUN_ID);
  await expect.poll(() => model.requests).toHaveLength(1);
  const [keeper] = processes(/keep-redis/);
  command.child.kill("SIGSTOP");
  process.kill(keeper.pid, "SIGKILL");
  command.child.kill("SIGKILL");
  await expect.poll(processes).toEqual([]);
  expect(await tutti(["cancel", id])).toMatchObject({ code: 0, stderr: `Run ${id} is cancelled.\n` });
});

test("up starts again whatever dies, and a run in flight through it all completes", async () => {
  const { opened, open } = gate();
  const { start, tutti, model, processes, home } = await machine(() => opened.then(() => answer("Survived.")));
  const up = start(["up"]);
  const url = await up.says(UP_URL);
  const second = await tutti(["up"]);
  expect(second).toMatchObject({ code: 2, stderr: expect.stringMatching(`already running.*${url}`) });

  const command = start(["run", "t"], { env: { TUTTI_MODEL: "" } });
  await expect.poll(() => model.requests).toHaveLength(1);
  for (const part of [REDIS, /keep-redis/, /supervised conductor/, /supervised worker/]) {
    const [victim] = processes(part);
    process.kill(victim.pid, "SIGKILL");
    await expect.poll(() => processes(part).filter(({ pid }) => pid !== victim.pid)).toHaveLength(1);
    await expect.poll(async () => (await fetch(`${url}/readyz`)).status).toBe(200);
  }
  open();
  expect(await command.ended).toMatchObject({ code: 0, stdout: "Survived.\n", stderr: expect.stringContaining(url) });

  up.child.kill("SIGTERM");
  const { code, stdout, stderr } = await up.ended;
  expect(code).toBe(0);
  expect(stderr).toContain("The worker was ended by SIGKILL. Starting it again");
  expect(stdout).toContain(join(home, "token"));
  expect(stdout + stderr).not.toContain(readFileSync(join(home, "token"), "utf8").trim());
  expect(processes()).toEqual([]);
});

test("an up with no model refuses a task before the upload, and once killed is ignored", async () => {
  const { start, tutti, processes } = await machine();
  const up = start(["up"], { env: { TUTTI_MODEL: "" } });
  await up.says(UP_URL);
  const refused = await tutti(["run", "t"]);
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("No model is set") });
  expect(refused.stderr).not.toContain("Workspace");
  up.child.kill("SIGKILL");
  await expect.poll(processes).toEqual([]);
  expect(await tutti(["run", "t"])).toMatchObject({ code: 0, stdout: "Done.\n" });
});

test("up on a port in use says so and leaves nothing", async () => {
  const { tutti, processes } = await machine();
  const taken = createServer().listen(0, "127.0.0.1");
  await once(taken, "listening");
  onTestFinished(() => void taken.close());
  const port = `${taken.address().port}`;
  expect(await tutti(["up", "--port", port])).toMatchObject({ code: 2, stderr: expect.stringContaining(port) });
  expect(processes()).toEqual([]);
});

test("a missing Redis, an open socket folder and damaged data are each explained", async () => {
  const { tutti, home, root, processes } = await machine();
  const missing = await tutti(["run", "t"], { env: { PATH: root } });
  expect(missing).toMatchObject({ code: 2, stderr: expect.stringMatching(/install redis.*TUTTI_REDIS_URL/) });

  chmodSync(join(home, "run"), 0o755);
  expect(await tutti(["run", "t"])).toMatchObject({ code: 2, stderr: expect.stringContaining("mode 0700") });
  chmodSync(join(home, "run"), 0o700);

  mkdirSync(join(home, "redis"));
  writeFileSync(join(home, "redis/appendonly.aof"), "nonsense\r\n");
  const damaged = await tutti(["run", "t"]);
  expect(damaged).toMatchObject({ code: 1, stderr: expect.stringMatching(/Redis exited.*Bad file format/s) });
  expect(processes()).toEqual([]);
});

test.each(["my home é%20#", "deep/".repeat(30)])("a home may be named %s", async (name) => {
  const { tutti, root } = await machine();
  const home = join(root, name);
  expect(await tutti(["run", "t"], { env: { TUTTI_HOME: home } })).toMatchObject({ code: 0, stdout: "Done.\n" });
  rmSync(socketFolder(home), { recursive: true });
});

test("services started one by one serve TUTTI_URL, and stop cleanly on a signal", async () => {
  const { start, tutti, processes } = await machine(({ turn }) =>
    turn === 1 ? call("ask_user", { question: "Sure?" }) : answer("Sure."),
  );
  const port = await freePort();
  const fleet = { TUTTI_REDIS_URL: inject("redisUrl"), TUTTI_REDIS_PREFIX: `cli-${port}`, TUTTI_TOKEN: "fleet" };
  const services = [
    ["conductor", "--port", `${port}`],
    ["worker", "--roles", "explorer, specialist"],
    ["verifier"],
  ].map((args) => start(args, { env: fleet }));
  await Promise.all(services.map((service) => service.says(/"msg"/)));
  await expect.poll(async () => (await fetch(`http://127.0.0.1:${port}/readyz`)).status).toBe(200);

  const env = { TUTTI_URL: `http://127.0.0.1:${port}`, TUTTI_TOKEN: "fleet", TUTTI_MODEL: "" };
  const id = RUN_ID.exec((await tutti(["run", "t"], { env })).stderr)[1];
  expect(await tutti(["reply", id, "yes"], { env })).toMatchObject({ code: 0, stdout: "" });
  expect(await tutti(["watch", id], { env })).toMatchObject({ code: 0, stdout: "Sure.\n" });
  expect(processes()).toEqual([]);

  const refusals = await Promise.all([
    tutti(["runs"], { env: { ...env, TUTTI_TOKEN: "wrong" } }),
    tutti(["run", "t", "--model", "openai-compatible/other"], { env }),
    tutti(["worker", "--roles", "cook"], { env: fleet }),
  ]);
  expect(refusals).toMatchObject(
    ["TUTTI_TOKEN", "--model", "cook"].map((word) => ({ code: 2, stderr: expect.stringContaining(word) })),
  );

  for (const [index, { child }] of services.entries()) child.kill(index === 0 ? "SIGINT" : "SIGTERM");
  expect(await Promise.all(services.map(({ ended }) => ended))).toMatchObject(Array(3).fill({ code: 0 }));
});
