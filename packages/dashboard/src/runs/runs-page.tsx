import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { isFinal, type Run, type RunStatus } from "@tutti/contract";
import { SearchX } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { Link, useSearchParams } from "wouter";
import { SearchBox } from "../parts/search-box.tsx";
import { Empty, Failure, Loading } from "../parts/states.tsx";
import { useNow } from "../parts/use-now.ts";
import { reader } from "../session/conductor.ts";
import { useMay } from "../session/identity.ts";
import { RunRow } from "./run-row.tsx";
import { useLifecycle } from "./use-lifecycle.ts";

const PAGE = 30;
const TYPING_MS = 250;
/** Spend and progress change with no lifecycle event. */
const LIVE_REFRESH_MS = 3000;
const RUNS = ["runs"];

const FILTERS: { name: string; label: string; status?: RunStatus[] }[] = [
  { name: "", label: "All" },
  { name: "live", label: "Live", status: ["queued", "running", "waiting"] },
  { name: "waiting", label: "Needs you", status: ["waiting"] },
  { name: "completed", label: "Completed", status: ["completed"] },
  { name: "partial", label: "Partial", status: ["partial"] },
  { name: "stopped", label: "Stopped", status: ["failed", "cancelled"] },
];

export function RunsPage(): ReactNode {
  const [params, setParams] = useSearchParams();
  const [show, search] = [params.get("show") ?? "", params.get("search") ?? ""];
  const change = (changed: Record<string, string>): void =>
    setParams(
      Object.entries({ show, search, ...changed }).filter(([, value]) => value),
      { replace: true },
    );
  const asked = { status: FILTERS.find(({ name }) => name === show)?.status, search: useSettled(search.trim()) };
  const list = useInfiniteQuery({
    queryKey: [...RUNS, asked],
    queryFn: ({ pageParam: cursor, signal }) => reader.list({ ...asked, limit: PAGE, cursor, signal }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ next }) => next,
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) =>
      state.data?.pages.some(({ runs }) => runs.some(({ status }) => !isFinal(status))) ? LIVE_REFRESH_MS : false,
  });
  useLifecycle(RUNS);
  const runs = list.data?.pages.flatMap((page) => page.runs);

  return (
    <div className="page">
      <title>Runs · Tutti</title>
      <h1>Runs</h1>
      <div className="toolbar">
        <fieldset className="segments" aria-label="Show">
          {FILTERS.map(({ name, label }) => (
            <button key={name} type="button" aria-pressed={name === show} onClick={() => change({ show: name })}>
              {label}
            </button>
          ))}
        </fieldset>
        <SearchBox label="Search runs" value={search} onChange={(typed) => change({ search: typed })} />
      </div>
      <div className="card">
        {list.error ? (
          <Failure error={list.error} retry={list.refetch} />
        ) : !runs ? (
          <Loading what="runs" />
        ) : runs.length > 0 ? (
          <RunTable runs={runs} />
        ) : asked.status || asked.search ? (
          <Empty title={list.hasNextPage ? "No recent run matches" : "No run matches"} icon={SearchX}>
            <p>A search looks at titles, ids and metadata.</p>
          </Empty>
        ) : (
          <NoRuns />
        )}
      </div>
      {list.hasNextPage && (
        <button type="button" className="button centred" onClick={() => list.fetchNextPage()}>
          {list.isFetchingNextPage ? "Looking…" : "Older runs"}
        </button>
      )}
    </div>
  );
}

function RunTable({ runs }: { runs: Run[] }): ReactNode {
  const now = useNow(runs.some(({ status }) => !isFinal(status)) ? 1000 : 30_000);
  return (
    <table className="table runs">
      <thead>
        <tr>
          <th>Task</th>
          <th>Evidence</th>
          <th className="figure wide-only">Cost</th>
          <th className="figure wide-only">Time</th>
          <th className="figure wide-only">Started</th>
        </tr>
      </thead>
      <tbody>
        {runs.map((run) => (
          <RunRow key={run.id} run={run} now={now} />
        ))}
      </tbody>
    </table>
  );
}

function NoRuns(): ReactNode {
  return (
    <Empty title="No runs yet">
      <p>
        To work on a folder, type <code>tutti run "your task"</code> in it. The run appears here at once.
      </p>
      {useMay("write") && (
        <Link href="/new" className="button primary">
          Start a run
        </Link>
      )}
    </Empty>
  );
}

/** The text, once typing has paused. */
function useSettled(text: string): string | undefined {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(setSettled, TYPING_MS, text);
    return () => clearTimeout(timer);
  }, [text]);
  return settled || undefined;
}
