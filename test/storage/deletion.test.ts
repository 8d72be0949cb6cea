import { CredentialStore } from "@tutti/shared";
import { expect, onTestFinished, test, vi } from "vitest";
import { Keys } from "../../packages/shared/src/redis/keys.ts";
import { Housekeeper } from "../../services/conductor/src/actor/housekeeper.ts";
import { followRun } from "../../services/conductor/src/feed/follow-run.ts";
import { machine, RUN_ID } from "../support/cli.ts";
import { ownRedis, startCluster } from "../support/redis-groups.ts";
import { call } from "../support/scripted-model.ts";
import { apiAt, startStack } from "../support/stack.ts";
import { largeWorkspace, REQUESTS, readAll, script, storeOf } from "./scenes.ts";

const remove = async (api, { id }, headers?) => (await api.http("DELETE", `/v1/runs/${id}`, undefined, headers)).status;
const listed = async (api, query = "") => (await api.http("GET", `/v1/runs${query}`)).body.runs.map(({ id }) => id);
const SNAPSHOTS = "tenant:*:[sb][nl]*";

test.each(["one Redis", "a cluster"])(
  "on %s, a deleted run is gone for every conductor, with its files",
  async (kind) => {
    const settings = kind === "a cluster" ? { redisUrl: (await startCluster()).url } : {};
    const stack = await startStack(script(), { conductors: 2, settings });
    const [store, other] = [await storeOf(stack), apiAt(stack.conductors[1].url)];
    const request = {
      ...REQUESTS.built,
      workspace: { files: { ...REQUESTS.built.workspace.files, ...largeWorkspace.files } },
    };
    const submit = (api) => api.http("POST", "/v1/runs?wait=50", request, { "idempotency-key": "once" });
    const { body: run } = await submit(stack);
    await store.compacted(run);
    expect(await other.get(run)).toMatchObject({ status: "completed" });
    expect(await store.keys(SNAPSHOTS)).not.toEqual([]);

    expect(await remove(stack, run)).toBe(204);
    expect(Object.values(await readAll(other, run)).filter((text) => !text.startsWith("404 "))).toEqual([]);
    expect([await listed(other), await remove(other, run)]).toEqual([[], 404]);
    const repeat = await submit(other);
    expect([repeat.status, repeat.body.detail]).toEqual([422, expect.stringContaining("a run that was deleted")]);
    const left = (await store.keys()).filter((key) =>
      /^(run|tenant:default:(runs|snapshot|blob)|finished|snapshot|visits)/.test(key),
    );
    expect(left).toEqual([`run:{${run.id}}:state`]);
    expect(await store.redis.ttl(store.prefix + left[0])).toBeGreaterThan(0);
  },
);

test("a live run, another tenant's and an unknown one are refused", async () => {
  const stack = await startStack(script());
  const store = await storeOf(stack);
  const credentials = new CredentialStore(store.redis, new Keys(stack.settings.redisPrefix));
  const as = async (tenant, scopes) => ({
    authorization: `Bearer ${(await credentials.createKey({ tenant, scopes })).token}`,
  });
  const run = await stack.run(REQUESTS.waiting);
  const { status, body } = await stack.http("DELETE", `/v1/runs/${run.id}`);
  expect([status, body.code]).toEqual([409, "run_live"]);
  await stack.cancel(run);
  expect(await remove(stack, run, await as("other", ["read", "write"]))).toBe(404);
  expect(await remove(stack, run, await as("default", ["read"]))).toBe(403);
  expect([await remove(stack, { id: "nonsense" }), await remove(stack, run)]).toEqual([404, 204]);
});

test("each page can be deleted before the next is asked for", async () => {
  const stack = await startStack(script());
  for (const task of ["One", "Two", "Three"]) await stack.run({ task });
  const deleted = [];
  for (let query = ""; query !== undefined; ) {
    const { runs, next } = (await stack.http("GET", `/v1/runs?limit=1${query}`)).body;
    deleted.push([runs[0].title, await remove(stack, runs[0])]);
    query = next ? `&cursor=${next}` : undefined;
  }
  expect(deleted).toEqual([
    ["Three", 204],
    ["Two", 204],
    ["One", 204],
  ]);
});

test("a deletion that was cut off is finished by the next request", async () => {
  const stack = await startStack(script());
  const store = await storeOf(stack);
  const run = await stack.run(REQUESTS.hidden);
  const spy = vi.spyOn(Housekeeper.prototype, "clearAway").mockRejectedValueOnce(new Error("cut off"));
  onTestFinished(() => spy.mockRestore());
  expect([await remove(stack, run), await listed(stack), await remove(stack, run)]).toEqual([500, [], 404]);
  expect([...(await store.keys(SNAPSHOTS)), ...(await store.keys("tenant:*:runs"))]).toEqual([]);
});

test("a full Redis still lets a run be deleted", async () => {
  const { url, admin } = await ownRedis();
  const stack = await startStack(script(), { settings: { redisUrl: url } });
  const store = await storeOf(stack);
  const run = await stack.run({ task: "Explain.", workspace: largeWorkspace });
  await store.compacted(run);
  await admin.config("SET", "maxmemory", 1);
  await expect(admin.set("more", 1)).rejects.toThrow("OOM");
  expect([await remove(stack, run), await store.keysOf(run), await store.keys(SNAPSHOTS)]).toEqual([
    204,
    ["state"],
    [],
  ]);
  await admin.config("SET", "maxmemory", 0);
});

test("by default runs stay for ever, and files for a week after the last run on them has ended", async () => {
  const stack = await startStack(script());
  const store = await storeOf(stack);
  const [built, waiting] = [await stack.run(REQUESTS.built), await stack.run(REQUESTS.waiting)];
  const sibling = await stack.run({ task: "Explain.", workspace: largeWorkspace });
  const [before] = await Promise.all([readAll(stack, built), store.compacted(built)]);
  const records = async () => (await store.keys("tenant:*:snapshot:*")).length;
  await remove(stack, sibling);
  await store.tidyIn(6.9);
  expect(await records()).toBe(2);
  await store.tidyIn(400);
  expect([await records(), await readAll(stack, built)]).toEqual([1, before]);

  // A conductor that has never had the files in its cache.
  await stack.conductors[0].stop();
  const fresh = apiAt((await stack.add("conductor")).url);
  await fresh.reply(waiting, "The first.");
  expect((await fresh.settled(waiting)).status).toBe("completed");
  expect(stack.model.requests.at(-1).text).toContain("The limit is 41.");
  await store.tidyIn(410);
  expect([await store.keys(SNAPSHOTS), await listed(fresh)]).toEqual([[], [waiting.id, built.id]]);
});

test("a retention deletes runs that ended long enough ago, also those from before it was set, and no live one", async () => {
  const stack = await startStack(script());
  const [old, waiting] = [await stack.run(REQUESTS.hidden), await stack.run(REQUESTS.waiting)];
  const store = await storeOf({ settings: { ...stack.settings, retentionDays: 30 } });
  await store.compacted(old);
  await store.tidyIn(29);
  expect(await listed(stack)).toEqual([waiting.id, old.id]);
  await stack.add("conductor", { retentionDays: 0.000_001 });
  await expect.poll(() => listed(stack)).toEqual([waiting.id]);
});

test("tutti delete deletes what it can, and says why not the rest", async () => {
  const { tutti } = await machine(({ text }) =>
    text.includes("Ask me") ? call("ask_user", { question: "Which?" }) : call("submit_answer", { answer: "Done." }),
  );
  const idOf = async (task) => RUN_ID.exec((await tutti(["run", task, "--no-workspace"])).stderr)[1];
  const [done, live] = await Promise.all([idOf("Hello"), idOf("Ask me")]);
  const { code, stderr } = await tutti(["delete", live, "run_0", done]);
  expect([code, stderr.trim().split("\n")]).toEqual([
    2,
    [
      `tutti: ${live} has not ended. Cancel it first: tutti cancel ${live}`,
      'tutti: There is no run "run_0".',
      `Deleted ${done}`,
    ],
  ]);
  expect(JSON.parse((await tutti(["runs", "--json"])).stdout).runs.map(({ id }) => id)).toEqual([live]);
  expect((await tutti(["runs"], { env: { TUTTI_RETENTION_DAYS: "0" } })).stderr).toContain("Leave it unset");
});

test("a stream is closed if its run is deleted before it has read the end", async () => {
  const stack = await startStack(script());
  const [store, run] = await Promise.all([storeOf(stack), stack.run({ task: "Hi." })]);
  const gone = new AbortController();
  const reader = { gone: gone.signal, caughtUp: () => remove(stack, run), end: (reason) => gone.abort(reason) };
  await followRun(
    { ...store, keys: new Keys(stack.settings.redisPrefix) },
    undefined,
    { runId: run.id, after: 0 },
    reader,
  );
  expect(gone.signal.reason).toBe("resume");
});
