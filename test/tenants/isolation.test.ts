import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { builder, fix, job, project } from "../support/builders.ts";
import { apiAt, startStack } from "../support/stack.ts";
import { never, report, team } from "../support/team.ts";
import { eventStreamTo, operationsOf, socketTo } from "./connections.ts";

const PRIVATE = "Project-Nightjar";
const ABSENT = `run_${"0".repeat(24)}`;

/** A valid body for each route that takes one. A new route needs one here, or the walk fails. */
const BODIES = {
  "/v1/runs": { task: "Hello" },
  "/v1/runs/{id}/messages": { text: "Hello" },
  "/v1/runs/{id}/approvals/{approval}": { approved: true },
  "/v1/route": { request: "Hello", assessment: {}, specialists: [] },
  "/v1/snapshots": { files: [] },
  "/v1/snapshots/blobs": { blobs: {} },
  "/v1/fleet/checkup": { calls: "none" },
  "/v1/chat/completions": { model: "tutti", messages: [{ role: "user", content: "Hello" }] },
  "/v1/keys": { tenant: "owl" },
};

test("no route in the OpenAPI document shows or changes anything of another tenant", async () => {
  const script = team({ a: [fix, report()] });
  const stack = await startStack((request) => (request.text.includes("Hang") ? never() : script(request)));
  const scopes = ["read", "write", "routing"];
  const [owl, fox] = await Promise.all(["owl", "fox"].map((name) => stack.tenant(name, { scopes })));
  const ended = await owl.run(job([builder("a")], { task: PRIVATE, checks: [], policy: { verification: "V1" } }));
  const live = await owl.submit({ task: `Hang ${PRIVATE}` });
  const { edits } = (await owl.http("GET", `/v1/runs/${ended.id}/changes`)).body;
  const values = {
    hash: edits[0].after.hash,
    name: "PLAN.md",
    approval: "plan-1",
    key: owl.key.id,
    url: "https://a.example/",
  };
  const operations = (await operationsOf(stack)).filter(({ path }) => path.startsWith("/v1"));
  const send = (caller, { method, path, requestBody, parameters = [] }, id) => {
    if (requestBody?.required) expect(BODIES).toHaveProperty([path]);
    const filled = path.replace(/\{(\w+)\}/g, (_, name) => (name === "id" ? id : (values[name] ?? "1")));
    const needed = parameters.filter((parameter) => parameter.in === "query" && parameter.required);
    const query = new URLSearchParams(needed.map(({ name }) => [name, values[name] ?? "1"]));
    return caller.http(method, `${filled}?${query}`, requestBody && BODIES[path]);
  };

  const ofRuns = operations.filter(({ path }) => path.startsWith("/v1/runs/{id}"));
  expect(ofRuns.length).toBeGreaterThan(10);
  for (const operation of ofRuns) {
    // The admin token is a tenant like any other here.
    for (const stranger of [fox, stack]) {
      const absent = await send(stranger, operation, ABSENT);
      expect([operation.path, absent.status]).toEqual([operation.path, 404]);
      for (const { id } of [ended, live]) {
        const { body } = await send(stranger, operation, id);
        expect(body).toEqual({ ...absent.body, detail: absent.body.detail.replace(ABSENT, id) });
      }
    }
    if (operation.method === "GET") {
      expect(JSON.stringify((await send(owl, operation, ended.id)).body)).not.toContain("There is no run");
    }
  }
  for (const operation of operations.filter((other) => !ofRuns.includes(other))) {
    const { status, body } = await send(fox, operation);
    expect([operation.path, status]).toEqual([operation.path, expect.toSatisfy((code) => code < 500)]);
    expect(JSON.stringify(body ?? "")).not.toMatch(new RegExp(`${PRIVATE}|${ended.id}|${live.id}|\\bowl\\b`));
  }

  expect((await fox.http("GET", `/v1/runs?cursor=${ended.id}`)).status).toBe(400);
  const continued = async (from) => (await fox.http("POST", "/v1/runs", { from, task: "More" })).body.detail;
  expect(await continued(ended.id)).toBe((await continued(ABSENT)).replace(ABSENT, ended.id));
  await expect(socketTo(fox, `/v1/runs/${live.id}/events`)).rejects.toThrow("404");
  expect((await eventStreamTo(fox, `/v1/runs/${live.id}/events`)).status).toBe(404);
  expect((await owl.http("GET", "/v1/runs")).body.runs.map(({ id, status }) => [id, status])).toEqual([
    [live.id, "running"],
    [ended.id, "completed"],
  ]);
  expect(await owl.events(live, "run.message")).toEqual([]);
});

test("/v1/events carries only the caller's runs, on any conductor", async () => {
  const stack = await startStack(team(), { conductors: 2, workers: 0, verifiers: 0 });
  const [owl, fox] = await Promise.all(["owl", "fox"].map((name) => stack.tenant(name)));
  const { received } = await socketTo(apiAt(stack.conductors[1].url, fox.token), "/v1/events");
  await owl.run({ task: PRIVATE });
  await owl.run({ task: PRIVATE, policy: "recursive" });
  const own = await fox.run({ task: "Hello" });
  await expect.poll(() => received.at(-1)).toMatchObject({ runId: own.id, type: "run.finished" });
  expect(received.map(({ runId }) => runId)).toEqual([own.id, own.id]);
});

test("a tenant cannot use another's snapshot, file or idempotency key, nor learn that it exists", async () => {
  const stack = await startStack(team(), { workers: 0, verifiers: 0 });
  const [owl, fox] = await Promise.all(["owl", "fox"].map((name) => stack.tenant(name)));
  const files = Object.entries(project.files).map(([path, text]) => ({
    path,
    hash: createHash("sha256").update(text).digest("hex"),
    size: text.length,
  }));
  const submit = (caller, request) => caller.http("POST", "/v1/runs?wait=30", request, { "idempotency-key": "same" });
  const blobs = files.map(({ path, hash }) => [hash, gzipSync(project.files[path]).toString("base64")]);
  await owl.http("POST", "/v1/snapshots/blobs", { blobs: Object.fromEntries(blobs) });
  const { id, missing } = (await owl.http("POST", "/v1/snapshots", { files })).body;
  expect(missing).toEqual([]);
  const first = await submit(owl, { task: PRIVATE, workspace: { snapshot: id } });

  expect((await fox.http("POST", "/v1/snapshots", { files })).body.missing).toHaveLength(files.length);
  expect((await submit(fox, { task: "Hello", workspace: { snapshot: id } })).body.detail).toMatch("not stored");
  const second = await submit(fox, { task: "Hello" });
  expect([first.status, second.status, second.body.title]).toEqual([200, 200, "Hello"]);
  expect(second.body.id).not.toBe(first.body.id);
});
