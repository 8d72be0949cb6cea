import { type Delta, type Event, type EventPage, isFinal, type Run } from "@tutti/contract";
import { createParser } from "eventsource-parser";
import { ConnectionError } from "./errors.ts";
import { decoded, type Http } from "./http.ts";
import { Outage } from "./outage.ts";

export type ViewOptions = {
  /** Shows the routing of a run whose policy hides it. */
  view?: "full";
  signal?: AbortSignal;
};

export type EventOptions = ViewOptions & {
  /** The last `seq` that the caller already has. */
  after?: number;
  /** Adds live text, which is not stored: what is sent during a reconnection is lost. */
  deltas?: boolean;
};

/** A stream that stayed open this long was a working one, even if the run had nothing to say. */
const STEADY_MS = 1000;
const headers = { accept: "text/event-stream" };

export const eventPage = (
  http: Http,
  runPath: string,
  after: number,
  { view, signal }: ViewOptions,
): Promise<EventPage> => http.retrying({ path: `${runPath}/events`, query: { after, view }, signal });

export async function* followEvents(
  http: Http,
  runPath: string,
  { after = 0, deltas, view, signal }: EventOptions,
): AsyncGenerator<Event | Delta> {
  const outage = new Outage(http.retrySeconds);
  let last = after;
  for (;;) {
    let openedAt = Infinity;
    try {
      const { bytes } = await http.open({
        path: `${runPath}/events`,
        query: { after: last, deltas, view },
        headers,
        signal,
      });
      openedAt = Date.now();
      for await (const event of parseEvents(decoded(bytes))) {
        if (event.type !== "delta") last = event.seq;
        outage.end();
        yield event;
        if (event.type === "run.finished") return;
      }
      if (await endsAt(http, runPath, last, signal)) return;
      throw new ConnectionError(http.url, "it closed the event stream before the run ended");
    } catch (error) {
      if (Date.now() - openedAt >= STEADY_MS) outage.end();
      await outage.endure(error, signal);
    }
  }
}

export async function* followLifecycle(http: Http, { view, signal }: ViewOptions): AsyncGenerator<Event | "connected"> {
  const outage = new Outage(http.retrySeconds);
  for (;;) {
    let openedAt = Infinity;
    try {
      const { bytes } = await http.open({ path: "/v1/events", query: { view }, headers, signal });
      openedAt = Date.now();
      yield "connected";
      for await (const event of parseEvents(decoded(bytes))) if (event.type !== "delta") yield event;
      throw new ConnectionError(http.url, "it closed the event stream");
    } catch (error) {
      if (Date.now() - openedAt >= STEADY_MS) outage.end();
      await outage.endure(error, signal);
    }
  }
}

async function* parseEvents(text: AsyncIterable<string>): AsyncGenerator<Event | Delta> {
  const parsed: (Event | Delta)[] = [];
  const parser = createParser({ onEvent: ({ data }) => parsed.push(JSON.parse(data)) });
  for await (const piece of text) {
    parser.feed(piece);
    yield* parsed.splice(0);
  }
}

/** A stream that starts after `run.finished` closes empty, just as one from a conductor that is stopping does. */
async function endsAt(http: Http, runPath: string, seq: number, signal?: AbortSignal): Promise<boolean> {
  const run = await http.once<Run>({ path: runPath, signal });
  return isFinal(run.status) && (await eventPage(http, runPath, seq, { signal })).events.length === 0;
}
