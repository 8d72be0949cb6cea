import { useEffect, useMemo, useReducer, useState } from "react";
import { isReachable, noticeSignOut, reader } from "../../session/conductor.ts";
import { refresher } from "../../session/refresher.ts";
import { pageIsVisible, useSignal } from "../../session/signal.ts";
import { Story } from "./story.ts";

/** However fast events come, the page is drawn no more often than this. */
const FRAME_MS = 80;
const RELOAD_REST_MS = 800;

/** Queries under this key are reloaded as the run goes on. */
export const liveKey = (id: string, view: "full" | undefined): unknown[] => ["live", id, view];

type Followed = { story: Story | undefined; error?: Error };

/** Reads a run's history, then follows it. `story` is undefined until the history is in. */
export function useStory(id: string, view: "full" | undefined): Followed {
  const story = useMemo(() => new Story(), []);
  const [, redraw] = useReducer((frames: number) => frames + 1, 0);
  const [error, setError] = useState<Error>();
  const isVisible = useSignal(pageIsVisible);

  useEffect(() => {
    if (!isVisible || story.hasEnded) return;
    const leaving = new AbortController();
    const options = { view, signal: leaving.signal };
    const reload = refresher(liveKey(id, view), RELOAD_REST_MS);
    let isDue = false;
    const drawSoon = (): void => {
      if (isDue) return;
      isDue = true;
      setTimeout(() => {
        isDue = false;
        redraw();
      }, FRAME_MS);
    };

    async function follow(): Promise<void> {
      if (story.events.length === 0) {
        for (const event of await reader.history(id, options)) story.add(event);
        redraw();
        // The run may have moved on between its own load and this one.
        reload();
        if (story.hasEnded) return;
      }
      for await (const event of reader.events(id, { ...options, after: story.events.at(-1)?.seq, deltas: true })) {
        if (event.type === "delta") story.addDelta(event);
        else {
          story.add(event);
          reload();
        }
        drawSoon();
      }
    }
    follow().catch((failure: Error) => {
      if (leaving.signal.aborted) return;
      noticeSignOut(failure);
      setError(failure);
    });
    // What is sent while nobody listens is lost, and text with a hole in it would mislead.
    const stopWatching = isReachable.subscribe(() => story.liveText.clear());
    return () => {
      leaving.abort();
      stopWatching();
      story.liveText.clear();
    };
  }, [id, view, story, isVisible]);

  return { story: story.events.length > 0 ? story : undefined, error };
}
