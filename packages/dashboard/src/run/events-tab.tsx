import { describeEvent } from "@tutti/client";
import { type Event, isFinal } from "@tutti/contract";
import { SearchX } from "lucide-react";
import { type ReactNode, useDeferredValue, useMemo, useState } from "react";
import { SearchBox } from "../parts/search-box.tsx";
import { Empty } from "../parts/states.tsx";
import { VirtualList } from "../parts/virtual-list.tsx";
import { counted, duration, number } from "../text/figures.ts";
import { asJson, Verbatim } from "../text/verbatim.tsx";
import type { Scene } from "./place.ts";

const ROW_HEIGHT = 30;
const LINE_CHARS = 300;
const TROUBLE = /challenged|stuck|rejected|refused|conflicted|suspected|retrying|recovered|missing/;

const lines = new WeakMap<Event, string>();

function lineOf(event: Event): string {
  const line = lines.get(event) ?? describeEvent(event) ?? plainly(event);
  lines.set(event, line);
  return line;
}

/** For the events that the terminal leaves out. */
function plainly({ type, data }: Event): string {
  if (type !== "model.finished")
    return Object.values(data)
      .filter((value) => typeof value === "string")
      .join(": ");
  const { agent, turn, inputTokens, outputTokens, ms } = data;
  return `${data.package ?? agent}: turn ${turn}, ${number(inputTokens)} tokens in, ${number(outputTokens)} out, ${duration(ms)}`;
}

export function EventsTab({ run, story: { events } }: Scene): ReactNode {
  const [typed, setTyped] = useState("");
  const [chosen, setChosen] = useState<Event>();
  const wanted = useDeferredValue(typed.trim().toLowerCase());
  const { length } = events;
  const shown = useMemo(
    () =>
      events
        .slice(0, length)
        .filter((event) => !wanted || `${event.type} ${lineOf(event)}`.toLowerCase().includes(wanted)),
    [events, length, wanted],
  );
  const startedAt = Date.parse(run.createdAt);
  return (
    <>
      <div className="toolbar">
        <span className="muted">
          {wanted && `${number(shown.length)} of `}
          {counted(length, "event")}
        </span>
        <SearchBox label="Filter events" value={typed} onChange={setTyped} />
      </div>
      <div className="card pane events">
        {shown.length === 0 ? (
          <Empty title="No event matches" icon={SearchX} />
        ) : (
          <VirtualList label="Events" items={shown} rowHeight={ROW_HEIGHT} follows={!isFinal(run.status)}>
            {(event) => (
              <button
                type="button"
                className="row"
                aria-expanded={event === chosen}
                onClick={() => setChosen(event === chosen ? undefined : event)}
              >
                <span className="figure muted wide-only">{event.seq}</span>
                <span className="figure muted">{duration(Date.parse(event.at) - startedAt)}</span>
                <span className={`mono clipped ${TROUBLE.test(event.type) ? "toned warn" : "muted"}`}>
                  {event.type}
                </span>
                <span className="clipped">{lineOf(event).slice(0, LINE_CHARS)}</span>
              </button>
            )}
          </VirtualList>
        )}
        {chosen && <Verbatim text={asJson(chosen)} />}
      </div>
    </>
  );
}
