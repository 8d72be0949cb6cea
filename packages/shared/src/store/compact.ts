import type { Redis } from "ioredis";
import { asList, script } from "../redis/script.ts";
import { ArchiveWriter, EVENTS_PER_PAGE } from "./archive.ts";
import compactLua from "./compact.lua";
import { agentsIn, readLedger } from "./ledger.ts";
import prelude from "./prelude.lua";
import type { RunKeys } from "./run-keys.ts";

const compactScript = script<0 | 1>(prelude, compactLua);
const JOURNALS_AT_ONCE = 16;

/** False if the run changed meanwhile, and so was left as it is. Until the last script, nothing is written. */
export async function compact(redis: Redis, keys: RunKeys, lastStep: string): Promise<boolean> {
  const eventPage = (page: number): Promise<string[]> =>
    redis.lrange(keys.events, page * EVENTS_PER_PAGE, (page + 1) * EVENTS_PER_PAGE - 1);
  const [{ step, format = "", ...pieces }, ledger, documents, firstEvents] = await Promise.all([
    redis.hgetall(keys.state),
    redis.hgetall(keys.ledger),
    redis.hgetall(keys.documents),
    eventPage(0),
  ]);
  // It has been compacted, or deleted.
  if (!step) return true;
  if (step !== lastStep) return false;

  const writer = new ArchiveWriter();
  await writer.addDocuments(documents);
  let events = 0;
  for (let page = 0, lines = firstEvents; ; lines = await eventPage(++page)) {
    await writer.add(`events:${page}`, lines);
    events += lines.length;
    if (lines.length < EVENTS_PER_PAGE) break;
  }

  const agents = agentsIn(Object.keys(ledger));
  const lengths: number[] = [];
  for (let first = 0; first < agents.length; first += JOURNALS_AT_ONCE) {
    const some = agents.slice(first, first + JOURNALS_AT_ONCE);
    const journals = await Promise.all(some.map((agent) => redis.lrange(keys.journal(agent), 0, -1)));
    for (const [index, lines] of journals.entries()) {
      await writer.add(`journal:${some[index]}`, lines);
      lengths.push(lines.length);
    }
  }

  const [head, ...parcels] = await writer.finish({ pieces, ledger: readLedger(ledger), events });
  const done = await compactScript(
    redis,
    [...keys.forScript, keys.archive, keys.jobs, ...agents.map(keys.journal)],
    [
      step,
      ledger.totals ?? "",
      Object.keys(documents).length,
      events,
      format,
      head as Buffer,
      ...asList(parcels.flatMap((parcel, index) => [index + 1, parcel])),
      ...asList(lengths),
    ],
  );
  return done === 1;
}
