import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { expect, inject, onTestFinished, test, vi } from "vitest";
import { openBackbone } from "../backbone.ts";
import { loadSettings } from "../settings/index.ts";

test("a look for lapsed locks is never sent apart from its guard, so that a restart of Redis cannot part them", async () => {
  const flags = { redisUrl: inject("redisUrl"), redisPrefix: `test-${randomUUID()}`, logLevel: "silent" };
  const { bus, redis, close } = await openBackbone("test", loadSettings({ env: {}, folder: tmpdir(), flags }));
  onTestFinished(close);
  const sent = vi.spyOn(redis, "sendCommand");
  const guardWasUnanswered = [];
  let guard;
  const send = Object.getPrototypeOf(redis).sendCommand;
  sent.mockImplementation((command, ...rest) => {
    const names = (ending) => command.args.some((arg) => `${arg}`.endsWith(ending));
    if (names(":watched")) guard = command;
    else if (names(":stalled-check")) guardWasUnanswered.push(guard?.isResolved === false);
    return send.call(redis, command, ...rest);
  });
  const consumer = await bus.consume("scout", 1, async () => {});
  await expect.poll(() => guardWasUnanswered.length).toBeGreaterThan(1);
  await consumer.close();
  expect(guardWasUnanswered).not.toContain(false);
});
