import { skipToken, useQuery } from "@tanstack/react-query";
import { isFinal, type Run } from "@tutti/contract";
import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useSearchParams } from "wouter";
import { Empty, Failure, Loading } from "../parts/states.tsx";
import { hasStatus, reader } from "../session/conductor.ts";
import { number } from "../text/figures.ts";
import { AgentsTab } from "./agents/agents-tab.tsx";
import { AnswerTab } from "./answer/answer-tab.tsx";
import { EventsTab } from "./events-tab.tsx";
import type { Story } from "./feed/story.ts";
import { liveKey, useStory } from "./feed/use-story.ts";
import { HiddenRouting, RunHeader } from "./header.tsx";
import { linkTo, type Place, type Scene } from "./place.ts";
import { TimelineTab } from "./timeline/timeline-tab.tsx";
import { WaitingPanel } from "./waiting.tsx";

type View = (scene: Scene) => ReactNode;
type Tab = {
  path: string;
  label: string;
  View?: View;
  /** In its place, for a view whose code is large. */
  load?(): Promise<View>;
  isRouting?: true;
  count?(run: Run, story: Story | undefined): number | undefined;
};

const ANSWER = { path: "", label: "Answer" };
const TABS: Tab[] = [
  {
    path: "plan",
    label: "Plan",
    load: async () => (await import("./plan/plan-tab.tsx")).PlanTab,
    isRouting: true,
    count: (run) => run.packages.length,
  },
  { path: "timeline", label: "Timeline", View: TimelineTab, isRouting: true },
  { path: "agents", label: "Agents", View: AgentsTab, isRouting: true },
  {
    path: "changes",
    label: "Changes",
    load: async () => (await import("./changes/changes-tab.tsx")).ChangesTab,
    count: (run) => run.result?.changes.length,
  },
  { path: "events", label: "Events", View: EventsTab, isRouting: true, count: (_, story) => story?.events.length },
];

export function RunPage({ id, tab = "" }: { id: string; tab?: string }): ReactNode {
  const view = useSearchParams()[0].get("view") === "full" ? "full" : undefined;
  // Another view has other events, so nothing of the last one may be kept.
  return <FollowedRun key={view} place={{ id, view }} path={tab} />;
}

function FollowedRun({ place, path }: { place: Place; path: string }): ReactNode {
  const { id, view } = place;
  const loaded = useQuery({
    queryKey: [...liveKey(id, view), "run"],
    queryFn: ({ signal }) => reader.get(id, { view, signal }),
    enabled: ({ state }) => !state.data || !isFinal(state.data.status),
  });
  const { story, error } = useStory(id, view);
  const View = useView(TABS.find((each) => each.path === path));
  const run = loaded.data;
  if (hasStatus(loaded.error, 404))
    return (
      <Empty title="There is no such run" icon={SearchX}>
        <p>It may have been deleted, or be another tenant's.</p>
        <Link href="/">See all runs</Link>
      </Empty>
    );
  if (loaded.error) return <Failure error={loaded.error} retry={loaded.refetch} />;
  if (!run) return <Loading what="the run" />;

  const isHidden = run.shows === "answer" && !view;
  const tabs = TABS.filter(({ isRouting }) => !(isRouting && isHidden));
  const tab = tabs.find((each) => each.path === path);
  return (
    <div className="page run">
      <title>{`${run.status === "waiting" ? "Needs you: " : ""}${run.title} · Tutti`}</title>
      <RunHeader place={place} run={run} isHidden={isHidden} />
      {run.waiting && <WaitingPanel place={place} waiting={run.waiting} isHidden={isHidden} />}
      <nav className="tabs" aria-label="Views of the run">
        {[ANSWER, ...tabs].map(({ path, label, count }: Tab) => (
          <Link key={path} href={linkTo(place, path)} aria-current={path === (tab?.path ?? "") && "page"}>
            {label}
            <Count of={count?.(run, story)} />
          </Link>
        ))}
        {run.shows === "answer" && <HiddenRouting place={place} />}
      </nav>
      {error ? (
        <Failure error={error} retry={() => location.reload()} />
      ) : !tab ? (
        <AnswerTab place={place} run={run} story={story} />
      ) : story && View ? (
        <View place={place} run={run} story={story} />
      ) : (
        <Loading what={tab.label} />
      )}
    </div>
  );
}

/** Not React's `lazy`, which would wait for the history before it fetched, and then hold the view back for 300 ms. */
function useView(tab: Tab | undefined): View | undefined {
  const { data } = useQuery({
    queryKey: ["view", tab?.path],
    queryFn: tab?.load ?? skipToken,
    staleTime: Number.POSITIVE_INFINITY,
    throwOnError: true,
  });
  return tab?.View ?? data;
}

const Count = ({ of }: { of: number | undefined }): ReactNode =>
  of ? <span className="count">{number(of)}</span> : null;
