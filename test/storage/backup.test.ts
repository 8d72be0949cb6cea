import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { findOnPath } from "../../scripts/path.mjs";
import { freePort } from "../support/ports.ts";
import { flagsOf, spawnRedis } from "../support/redis.ts";
import { ownRedis } from "../support/redis-groups.ts";
import { startStack } from "../support/stack.ts";
import { explorer, never, plan, read, report, requestsOf } from "../support/team.ts";
import { largeWorkspace, REQUESTS, readAll, script, storeOf } from "./scenes.ts";

/** As docs/storage.md says: the backup becomes the `appendonly.aof` of an empty folder. Gives the new Redis's URL. */
async function backUpAndRestore(url) {
  const dir = mkdtempSync(join(tmpdir(), "tutti-restored-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  await promisify(execFile)(findOnPath("redis-cli", "valkey-cli"), ["-u", url, "--rdb", join(dir, "appendonly.aof")]);
  const port = await freePort();
  onTestFinished(await spawnRedis(flagsOf({ bind: "127.0.0.1", port, dir, appendonly: "yes" })));
  return `redis://127.0.0.1:${port}`;
}

test.each([
  ["a backup with runs in flight is restored", false],
  ["live runs finish even if the queues were copied at another instant, as on a cluster", true],
])("%s", async (_, losesQueues) => {
  const { url } = await ownRedis({ config: { "repl-diskless-sync-delay": 0 } });
  const first = await startStack(script({ slow: [read(), never] }), { settings: { redisUrl: url } });
  const finished = [await first.run(REQUESTS.built), await first.run(REQUESTS.hidden)];
  const waiting = await first.run(REQUESTS.waiting);
  const working = await first.submit({ task: "Look.", workspace: largeWorkspace, plan: plan([explorer("slow")]) });
  await expect.poll(() => requestsOf(first, "slow")).toHaveLength(2);
  const before = await Promise.all(finished.map((run) => readAll(first, run)));

  const settings = { redisUrl: await backUpAndRestore(url), redisPrefix: first.settings.redisPrefix };
  if (losesQueues) {
    const { redis, prefix, keys } = await storeOf({ settings: { ...first.settings, ...settings } });
    await redis.del((await keys("queue:*")).map((key) => prefix + key));
  }
  const second = await startStack(script({ slow: [read(), report()] }), { settings });
  expect(await Promise.all(finished.map((run) => readAll(second, run)))).toEqual(before);
  await second.reply(waiting, "The first.");
  for (const run of [waiting, working]) expect((await second.settled(run)).status).toBe("completed");
  // Only the call that was in flight is made again.
  expect(requestsOf(second, "slow").map(({ turn }) => turn)).toEqual([2]);
  expect(requestsOf(second, "lead").filter(({ text }) => text.includes("The limit is 41."))).not.toEqual([]);
});
