import { randomBytes, randomUUID } from "node:crypto";
import { Redis } from "ioredis";
import { expect, inject, onTestFinished, test, vi } from "vitest";
import { Keys } from "../redis/keys.ts";
import { AgentSession } from "./agent-session.ts";
import { Fenced, RunDeleted } from "./refusals.ts";
import { RunIndex } from "./run-index.ts";
import { RunStore } from "./run-store.ts";

const ODD_AGENT = 'a:b\n"é"';
const noise = (chars) => randomBytes(chars / 2).toString("hex");
const numbered = (count) => Array.from({ length: count }, (_, n) => ({ type: "tool.finished", data: { n: n + 1 } }));

function open() {
  const redis = new Redis(inject("redisUrl"));
  onTestFinished(() => redis.disconnect());
  const keys = new Keys(randomUUID());
  const runs = new RunStore(redis, keys);
  const commit = (runId, more = {}) =>
    runs.commit({
      ...{
        runId,
        tenant: "t",
        at: 0,
        pieces: { head: '{"a":"\\n"}' },
        documents: {},
        events: [],
        stop: [],
        assign: [],
      },
      ...more,
    });
  const job = (runId, agent) => ({ runId, tenant: "t", agent, number: 1, role: "explorer" });
  const session = (runId, agent) => new AgentSession({ redis, keys, telemetry: { event() {} } }, job(runId, agent));
  /** A run whose agents have written these journals, and still hold their fences. */
  async function worked(runId, journals, more) {
    const { step } = await commit(runId, { assign: Object.keys(journals).map((agent) => job(runId, agent)), ...more });
    const sessions = Object.keys(journals).map((agent) => session(runId, agent));
    for (const [place, entries] of Object.values(journals).entries()) {
      await sessions[place].claim([]);
      for (const entry of entries) sessions[place].record(entry);
      await sessions[place].reserve({
        model: "m",
        input: 5,
        output: 5,
        floor: 1,
        limit: { calls: 9, tokens: 99, usd: 0 },
      });
    }
    return { step, sessions };
  }
  const names = async () => (await redis.keys(`${keys.prefix}:*`)).map((key) => key.split("run:")[1]).sort();
  return { redis, keys, runs, commit, session, worked, names, another: () => new RunStore(redis, keys) };
}

test("a compacted run reads the same, whatever the size of its parts", async () => {
  const { runs, worked, names, another } = open();
  const documents = { small: { text: "a\nb \u2028 \ud83d" }, medium: noise(60_000), large: noise(600_000), none: null };
  const journals = { lead: [{ n: 1 }, { n: 2 }], [ODD_AGENT]: [noise(300_000), "x"], quiet: [], last: ["y"] };
  const { step } = await worked("r", journals, { documents, events: numbered(2000) });
  await runs.putBlob("r", "page", Buffer.from([0, 255]));
  const everything = async (store) => [
    await store.documents("r", Object.keys(documents)),
    await store.storedDocuments("r", ["absent", "small"]),
    await Promise.all([...Object.keys(journals), "nobody"].map((agent) => store.journal("r", agent))),
    await Promise.all([0, 1, 999, 1000, 1999, 2000, 2001, 5000].map((after) => store.events("r", after, 1001))),
    await store.ledger("r"),
    await store.blob("r", "page"),
    (await store.load("r")).pieces,
  ];
  const before = await everything(runs);
  expect(before[2]).toEqual([...Object.values(journals), []]);
  expect(await runs.compact("r", step)).toBe(true);
  expect(await names()).toEqual(["{r}:archive", "{r}:blobs", "{r}:state"]);
  expect(await everything(another())).toEqual(before);
});

test("showing a run fetches no journal, and a page of 20,000 events only its own part", async () => {
  const { redis, runs, worked, another } = open();
  const { step } = await worked("r", { lead: [noise(2_000_000)] }, { documents: { a: 1 }, events: numbered(20_000) });
  await runs.compact("r", step);
  const parcels = vi.spyOn(redis, "hgetBuffer");
  const reader = another();
  await Promise.all([reader.load("r"), reader.ledger("r"), reader.documents("r", ["a"])]);
  expect(parcels).not.toHaveBeenCalled();

  expect((await reader.events("r", 17_100, 500)).at(-1).json).toMatch(/"seq":17600,.*"n":17600/);
  expect(parcels).toHaveBeenCalledOnce();
  expect((await parcels.mock.results[0].value).length).toBeLessThan(20_000);
});

test("a read that began before the compaction finds the archive", async () => {
  const { redis, runs, worked, another } = open();
  const { step } = await worked("r", {}, { events: numbered(3) });
  vi.spyOn(redis, "lrange").mockImplementationOnce(async (...args) => {
    await runs.compact("r", step);
    return redis.lrange(...args);
  });
  expect((await another().events("r", 1, 10)).map(({ seq }) => seq)).toEqual([2, 3]);
});

test("a write during compaction is not lost, nor is a run compacted that has gone on", async () => {
  const { redis, runs, commit, worked } = open();
  const { step, sessions } = await worked("r", { lead: [1] });
  const lrange = redis.lrange.bind(redis);
  const reads = vi.spyOn(redis, "lrange").mockImplementation(async (key, ...range) => {
    const lines = await lrange(key, ...range);
    if (key.includes("journal")) await Promise.all([sessions[0].record(2), sessions[0].flush()]);
    return lines;
  });
  expect(await runs.compact("r", step)).toBe(false);
  reads.mockRestore();
  const next = await commit("r", { after: step });
  expect([await runs.compact("r", step), await runs.compact("r", next.step)]).toEqual([false, true]);
  expect(await runs.journal("r", "lead")).toEqual([1, 2]);
});

test.each(["compacted", "deleted", "compacted and deleted"])("nothing revives a run that was %s", async (fate) => {
  const { runs, commit, session, worked, names, another } = open();
  const { step, sessions } = await worked("r", { lead: [1] }, { events: numbered(1), documents: { a: 1 } });
  if (fate.includes("compacted")) await runs.compact("r", step);
  if (fate.includes("deleted")) await runs.delete("r", { tenant: "t" });
  const left = await names();

  sessions[0].record(2);
  await expect(sessions[0].end({ kind: "stopped" })).rejects.toThrow(Fenced);
  await expect(runs.putBlob("r", "late", Buffer.from("x"))).rejects.toThrow(Fenced);
  expect(await session("r", "lead").claim([])).toEqual({ status: "stale" });
  expect((await commit("r", { after: step, events: numbered(1) })).status).toBe("overtaken");
  expect((await commit("r", { events: numbered(1) })).status).toBe("overtaken");
  await runs.compact("r", step);
  expect(await names()).toEqual(left);
  if (fate === "compacted") return;
  expect([left, await runs.load("r")]).toEqual([["{r}:state"], undefined]);
  await expect(another().events("r", 0, 10)).rejects.toThrow(RunDeleted);
});

test("an heir has its own copies, which outlive the earlier run", async () => {
  const { redis, keys, runs, commit, worked, names } = open();
  const { step } = await worked("old", { lead: [1, 2], other: [3] }, { documents: { a: 1, b: 2, c: 3 } });
  for (let n = 0; n < 200; n++) await runs.putBlob("old", `${n}`, Buffer.from(`${n}`));
  await runs.compact("old", step);
  const inherits = { from: "old", documents: ["a", "b", "absent"], journals: ["lead"] };
  const heir = await commit("new", { inherits, documents: { b: "own" } });
  await runs.delete("old", { tenant: "t" });
  await runs.compact("new", heir.step);

  expect(await runs.storedDocuments("new", ["a", "b", "c"])).toEqual([1, "own"]);
  expect([await runs.journal("new", "lead"), await runs.journal("new", "other")]).toEqual([[1, 2], []]);
  expect(`${await runs.blob("new", "199")}`).toBe("199");
  expect(await redis.ttl(`${keys.prefix}:run:{new}:blobs`)).toBe(-1);
  await expect(commit("late", { inherits })).rejects.toThrow(RunDeleted);
  expect(await names()).toEqual(["{new}:blobs", "{new}:state", "{old}:state"]);
});

test("what was copied for an heir that is never created expires", async () => {
  const { redis, keys, runs, commit } = open();
  await commit("old");
  await runs.putBlob("old", "a", Buffer.from("a"));
  vi.spyOn(runs, "tombstone").mockRejectedValueOnce(new Error("cut off"));
  await expect(commit("new", { inherits: { from: "old", documents: [], journals: [] } })).rejects.toThrow("cut off");
  const [key, ...others] = await redis.keys(`${keys.prefix}:run:{new}*`);
  expect([(await redis.ttl(key)) > 0, others]).toEqual([true, []]);
});

test("a list goes on from a run that has been deleted, also among runs of one instant", async () => {
  const { redis, keys, runs } = open();
  const newIndex = () => new RunIndex({ redis, keys, runs });
  for (const [id, at] of Object.entries({ a: 1, b: 2, c: 2, d: 2, e: 3 })) await newIndex().add("t", id, at);
  const index = newIndex();
  await runs.delete("c", { tenant: "t", rank: await index.rankOf("t", "c") });
  await index.remove("c", "t");
  expect(await index.page("t", 2)).toEqual(["e", "d"]);
  expect([await index.page("t", 5, "c"), await index.page("t", 1, "d")]).toEqual([["b", "a"], ["b"]]);
  expect([await index.page("other", 5, "c"), await index.page("t", 5, "never")]).toEqual([undefined, undefined]);
});

test.each([
  ["another process took the agent", async ({ rival }) => rival.flush()],
  ["another process came and went", async ({ rival }) => rival.release()],
  ["the agent was stopped", ({ commit, step }) => commit("r", { after: step, stop: ["lead"] })],
])("a claim that has only read writes nothing once %s", async (_, meanwhile) => {
  const { runs, commit, session } = open();
  const { step } = await commit("r", { assign: [{ agent: "lead", number: 1 }] });
  const [slow, rival] = [session("r", "lead"), session("r", "lead")];
  await Promise.all([slow.claim([]), rival.claim([])]);
  await meanwhile({ rival, commit, step });
  slow.record("late");
  await expect(slow.flush()).rejects.toThrow(Fenced);
  expect(await runs.journal("r", "lead")).toEqual([]);
});

test.each([
  ["dies before its first write", { hasLapsed: true }, async () => {}, 1],
  ["dies after its first write", { hasLapsed: true }, (first) => first.flush(), 1],
  ["hands the job back", {}, (first) => first.release(), 0],
  ["hands the job back after its lock has lapsed", { hasLapsed: true }, (first) => first.release(), 0],
])("a first holder that %s counts for the right number of crashes", async (_, arrival, act, crashes) => {
  const { commit, session } = open();
  await commit("r", { assign: [{ agent: "lead", number: 1 }] });
  const first = session("r", "lead");
  await first.claim([], { queuedAt: 7, count: 1 });
  await act(first);
  const claim = (count) => session("r", "lead").claim([], { queuedAt: 7, count, ...arrival });
  expect([(await claim(2)).crashes, (await claim(3)).crashes]).toEqual([crashes, crashes + 1]);
});
