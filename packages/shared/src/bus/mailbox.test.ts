import { randomUUID } from "node:crypto";
import { Redis } from "ioredis";
import { pino } from "pino";
import { expect, inject, onTestFinished, test } from "vitest";
import { Mailbox } from "./mailbox.ts";

const EMPTY = { waiting: 0, active: 0, delayed: 0 };

function open() {
  const redis = new Redis(inject("redisUrl"), { replyMapping: "legacy" });
  onTestFinished(() => redis.disconnect());
  const key = `test-${randomUUID()}`;
  const mailbox = new Mailbox(redis, key, pino({ level: "silent" }));
  const consume = (handle) => {
    const consumer = mailbox.consume(handle);
    onTestFinished(() => consumer.close());
    return consumer;
  };
  return { redis, key, mailbox, consume };
}

test("mail waits for a reader, each letter goes to one of them, and nothing is kept afterwards", async () => {
  const { mailbox, consume } = open();
  const sent = [...Array(1000).keys()];
  await Promise.all(sent.map((assignment) => mailbox.post({ assignment })));
  expect(await mailbox.depth()).toEqual({ ...EMPTY, waiting: 1000 });
  const got = [];
  for (const _ of [1, 2]) consume(async ({ assignment }) => void got.push(assignment));
  await expect.poll(() => mailbox.depth()).toEqual(EMPTY);
  expect(got.sort((a, b) => a - b)).toEqual(sent);
});

test("mail that its reader is stuck on goes to another, as a repeat", async () => {
  const { mailbox, consume } = open();
  let free;
  const stuck = consume(
    () =>
      new Promise((resolve) => {
        free = resolve;
      }),
  );
  await mailbox.post({ agent: "a" });
  await expect.poll(() => mailbox.depth()).toEqual({ ...EMPTY, active: 1 });
  const closed = stuck.close();
  const got = [];
  consume(async (...delivery) => void got.push(delivery));
  await expect.poll(() => got).toEqual([[{ agent: "a" }, true]]);
  free();
  await closed;
  expect(await mailbox.depth()).toEqual(EMPTY);
});

test("mail that fails is tried again", async () => {
  const { mailbox, consume } = open();
  const repeats = [];
  consume(async (_, isRepeat) => {
    if (repeats.push(isRepeat) === 1) throw new Error("not now");
  });
  await mailbox.post({});
  await expect.poll(() => mailbox.depth()).toEqual(EMPTY);
  expect(repeats).toEqual([false, true]);
});

test("a reader closes only once it has dealt with the mail that was on its way to it", async () => {
  const { redis, key, mailbox, consume } = open();
  await mailbox.post({});
  await redis.xgroup("CREATE", key, "conductors", 0);
  const [[, [[id]]]] = await redis.xreadgroup("GROUP", "conductors", "any", "STREAMS", key, ">");
  await redis.xclaim(key, "conductors", "any", 0, id, "IDLE", 60_000);
  const got = [];
  await consume(async (mail) => void got.push(mail)).close();
  expect(got).toEqual([{}]);
  expect(await mailbox.depth()).toEqual(EMPTY);
});
