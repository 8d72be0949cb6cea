import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import type { Logger } from "../log.ts";
import { within } from "../patience.ts";
import type { Mail } from "../protocol/index.ts";
import { script } from "../redis/script.ts";
import type { Consumer, Depth } from "./bus.ts";
import { LOCK_OPTIONS } from "./locks.ts";

type Letter = [id: string, fields: ["mail", string]];
/** `isRepeat`: an earlier delivery may have done part of the work. */
type HandleMail = (mail: Mail, isRepeat: boolean) => Promise<void>;

/** Mail is taken back by its age alone, so all conductors read under one name. */
const [GROUP, READER] = ["conductors", "any"];
const AT_ONCE = 256;
/** Acknowledgements wait for company. One that a crash loses costs a repeat. */
const ACKNOWLEDGE_MS = 50;
/** Mail that fails at this age is dropped, and its run's next visit has it sent afresh from what is stored. */
const GIVE_UP_MS = 30_000;
const RETRY_MS = 250;
const LAST_READ_MS = 500;

const postScript = script<string>(`return redis.call('XADD', KEYS[1], '*', 'mail', ARGV[1])`);
const acknowledgeScript = script<number>(`
redis.call('XACK', KEYS[1], '${GROUP}', unpack(ARGV))
return redis.call('XDEL', KEYS[1], unpack(ARGV))`);
const lapsedScript = script<Letter[]>(`
local taken = redis.pcall('XAUTOCLAIM', KEYS[1], '${GROUP}', '${READER}', ${LOCK_OPTIONS.lockDuration}, 0, 'COUNT', ${AT_ONCE})
return taken[2] or {}`);
const depthScript = script<[all: number, taken: number]>(`
return { redis.call('XLEN', KEYS[1]), redis.pcall('XPENDING', KEYS[1], '${GROUP}')[1] or 0 }`);

/**
 * Carries agents' outcomes to any conductor, at least once. It is a stream and no BullMQ queue, because mail needs no
 * turns, delays or renewed locks, and so a reader can take all that waits in one trip.
 */
export class Mailbox {
  readonly key: string;
  private readonly redis: Redis;
  private readonly log: Logger;

  constructor(redis: Redis, key: string, log: Logger) {
    this.redis = redis;
    this.key = key;
    this.log = log;
  }

  async post(mail: Mail): Promise<void> {
    await postScript(this.redis, [this.key], [JSON.stringify(mail)]);
  }

  async depth(): Promise<Depth> {
    const [all, taken] = await depthScript(this.redis, [this.key], []);
    return { waiting: all - taken, active: taken, delayed: 0 };
  }

  async remove(): Promise<void> {
    await this.redis.del(this.key);
  }

  consume(handle: HandleMail): Consumer {
    const { redis, key, log } = this;
    const reader = redis.duplicate().on("error", () => {});
    const closed = new AbortController();
    const underWay = new Map<string, Promise<void>>();
    const done: string[] = [];
    let acknowledging: Promise<void> | undefined;

    const acknowledge = async (): Promise<void> => {
      await sleep(ACKNOWLEDGE_MS, undefined, { signal: closed.signal }).catch(() => {});
      while (done.length > 0) await acknowledgeScript(redis, [key], done.splice(0, AT_ONCE)).catch(() => {});
      acknowledging = undefined;
    };
    const open = async ([id, fields]: Letter, isRepeat: boolean): Promise<void> => {
      try {
        await handle(JSON.parse(fields[1]), isRepeat);
      } catch (err) {
        const isRetried = Date.now() - Number.parseInt(id, 10) < GIVE_UP_MS;
        log.error({ err }, `mail failed; it will be ${isRetried ? "retried" : "sent afresh at the run's next visit"}`);
        if (isRetried) return;
      }
      done.push(id);
      acknowledging ??= acknowledge();
    };
    const take = (letters: Letter[], isRepeat: boolean): void => {
      for (const letter of letters) {
        const [id] = letter;
        if (underWay.has(id)) continue;
        const opened = open(letter, isRepeat).finally(() => underWay.delete(id));
        underWay.set(id, opened);
      }
    };

    const readNew = async (): Promise<void> => {
      if (underWay.size >= AT_ONCE) return Promise.race(underWay.values());
      const waitMs = LOCK_OPTIONS.drainDelay * 1000;
      const read = reader.xreadgroup("GROUP", GROUP, READER, "COUNT", AT_ONCE, "BLOCK", waitMs, "STREAMS", key, ">");
      const streams = await read.catch(async (error: Error) => {
        if (!error.message.includes("NOGROUP")) throw error;
        await redis.xgroup("CREATE", key, GROUP, 0, "MKSTREAM");
      });
      take((streams as [string, Letter[]][] | undefined)?.[0]?.[1] ?? [], false);
    };
    const readLapsed = async (): Promise<void> => {
      const letters = await lapsedScript(redis, [key], []);
      take(letters, true);
      if (letters.length < AT_ONCE) await sleep(LOCK_OPTIONS.stalledInterval, undefined, { signal: closed.signal });
    };
    const repeat = async (read: () => Promise<void>): Promise<void> => {
      while (!closed.signal.aborted) {
        await read().catch(async (err: unknown) => {
          log.debug({ err }, "could not read the mailbox");
          await sleep(RETRY_MS, undefined, { signal: closed.signal }).catch(() => {});
        });
      }
    };
    const reading = Promise.all([repeat(readNew), repeat(readLapsed)]);

    return {
      async close() {
        closed.abort();
        reader.disconnect();
        // Mail may be on its way here. A read that waits for a connection never ends.
        await within(LAST_READ_MS, reading);
        await Promise.all(underWay.values());
        await acknowledging;
      },
    };
  }
}
