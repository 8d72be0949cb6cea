// Run by scripts/store-fixture.mjs, and not with the tests.
import { writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { CredentialStore } from "@tutti/shared";
import { expect, test } from "vitest";
import { Keys } from "../../packages/shared/src/redis/keys.ts";
import { linesOf } from "../../packages/shared/src/store/archive.ts";
import { startStack } from "../support/stack.ts";
import { dumpKey, FIXTURE, factsOf } from "./fixture.ts";
import { REQUESTS, script, storeOf } from "./scenes.ts";

/** Queues, counters and leases last only moments, and a stack at rest needs none. */
const LASTING = /^(run:|tenant:[^:]+:(runs$|snapshot:|blobs?:)|visits:|finished$|snapshot-holds$|api-keys$)/;

async function textsOf({ redis, prefix }, { id }) {
  const head = await linesOf(await redis.hgetBuffer(`${prefix}run:{${id}}:state`, "archive"));
  const parcels = await redis.hvalsBuffer(`${prefix}run:{${id}}:archive`);
  return [head, await Promise.all(parcels.map((parcel) => linesOf(parcel)))];
}

test("writes the fixture", async () => {
  const stack = await startStack(script());
  const store = await storeOf(stack);
  const runs = {};
  for (const [name, request] of Object.entries(REQUESTS))
    runs[name] = (await stack.http("POST", "/v1/runs?wait=50", request, { "idempotency-key": name })).body;
  const deleted = (await stack.http("POST", "/v1/runs?wait=50", { task: "Hi." }, { "idempotency-key": "deleted" }))
    .body;
  await Promise.all([runs.built, runs.hidden, deleted].map(store.compacted));
  await stack.http("DELETE", `/v1/runs/${deleted.id}`);
  expect(Object.values(runs).map(({ status }) => status)).toEqual(["completed", "completed", "waiting"]);

  const credentials = new CredentialStore(store.redis, new Keys(stack.settings.redisPrefix));
  const { token } = await credentials.createKey({ tenant: "default", name: "fixture", scopes: ["read"] });
  const facts = {};
  for (const [name, run] of Object.entries(runs)) facts[name] = await factsOf(stack, run);
  const keys = {};
  for (const key of await store.keys())
    if (LASTING.test(key)) keys[key] = await dumpKey(store.redis, store.prefix + key);

  expect(Object.keys(keys)).toContain(`run:{${runs.hidden.id}}:archive`);

  const json = JSON.stringify({ token, facts, keys }, null, 2);
  const packed = await Promise.all([runs.built, runs.hidden].map((run) => textsOf(store, run)));
  for (const local of [process.cwd(), `${homedir()}/`, `${tmpdir()}/`])
    expect([json, ...packed].join()).not.toContain(local);
  writeFileSync(FIXTURE, `${json}\n`);
});
