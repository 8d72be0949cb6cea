import { expect, test } from "vitest";
import { startStack } from "../support/stack.ts";
import { never } from "../support/team.ts";
import { head, rawTo, redisOf, socketTo } from "./connections.ts";

/** A live run whose log is larger than the system's socket buffers, for a tenant that may have one stream. */
async function longRun() {
  const settings = { readerSeconds: 1, tenantLimits: { owl: { streams: 1 } } };
  const stack = await startStack(never, { workers: 0, verifiers: 0, settings });
  const owl = await stack.tenant("owl");
  const run = await owl.submit({ task: "Hang" });
  const filler = JSON.stringify({ type: "run.message", at: run.createdAt, data: { text: "a".repeat(20_000) } });
  await redisOf(stack).rpush(`${stack.settings.redisPrefix}:run:{${run.id}}:events`, Array(800).fill(filler));
  const path = `/v1/runs/${run.id}`;
  const placeIs = (status) =>
    expect.poll(async () => (await owl.http("GET", `${path}?wait=0.001`)).status).toBe(status);
  return { owl, run, placeIs, events: `${path}/events` };
}

const upTo = (last) => Array.from({ length: last }, (_, index) => index + 1);

test("a websocket that stops reading is dropped, and resumes with no hole", async () => {
  const { owl, run, placeIs, events } = await longRun();
  const slow = await socketTo(owl, events);
  slow.socket.pause();
  await placeIs(200);
  slow.socket.resume();
  expect(await slow.closed).toBe(1006);
  expect(slow.received.length).toBeLessThan(800);

  await owl.cancel(run);
  const rest = await socketTo(owl, `${events}?after=${slow.received.at(-1)?.seq ?? 0}`);
  expect(await rest.closed).toBe(1000);
  expect([...slow.received, ...rest.received].map(({ seq }) => seq)).toEqual(upTo((await owl.events(run)).length));
});

test("so is a reader of server-sent events, and of a large page", async () => {
  const { owl, run, placeIs, events } = await longRun();
  const page = rawTo(owl, head(owl, `GET ${events}`));
  const slow = rawTo(owl, head(owl, `GET ${events}`, "accept: text/event-stream"));
  for (const { socket } of [page, slow]) socket.once("data", () => socket.pause());
  await expect.poll(() => slow.heard).toMatch("200 OK");
  await placeIs(200);
  slow.socket.resume();
  const seqsIn = (text) => [...text.matchAll(/^id: (\d+)\ndata: .*\n\n/gm)].map(([, seq]) => Number(seq));
  const before = seqsIn(await slow.reply);
  expect(before.length).toBeLessThan(800);

  await owl.cancel(run);
  const headers = { accept: "text/event-stream", "last-event-id": `${before.at(-1) ?? 0}` };
  const rest = await owl.http("GET", events, undefined, headers);
  expect([...before, ...seqsIn(rest.body)]).toEqual(upTo((await owl.events(run)).length));
  // A socket that does not read learns that it was dropped only by writing.
  await expect.poll(() => page.socket.destroyed || void page.socket.write("\r\n"), { interval: 2500 }).toBe(true);
  expect(page.heard).not.toContain('"next"');
});

test("a reader that is ahead of the log, as after a failover, still hears the run end", async () => {
  const stack = await startStack(never, { workers: 0, verifiers: 0 });
  const run = await stack.submit({ task: "Hang" });
  const { received, closed } = await socketTo(stack, `/v1/runs/${run.id}/events?after=500`);
  const channel = `${stack.settings.redisPrefix}:events:${run.id}`;
  const redis = redisOf(stack);
  await expect.poll(() => redis.pubsub("NUMSUB", channel)).toEqual([channel, 1]);
  await stack.cancel(run);
  expect([await closed, received.map(({ type }) => type)]).toEqual([1000, ["run.finished"]]);
});
