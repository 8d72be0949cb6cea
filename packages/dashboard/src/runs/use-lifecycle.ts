import type { QueryKey } from "@tanstack/react-query";
import { useEffect } from "react";
import { noticeSignOut, reader } from "../session/conductor.ts";
import { refresher } from "../session/refresher.ts";
import { pageIsVisible, useSignal } from "../session/signal.ts";

const REST_MS = 700;

/** Reloads some queries whenever a run starts, waits or ends. */
export function useLifecycle(queryKey: QueryKey): void {
  const isVisible = useSignal(pageIsVisible);
  useEffect(() => {
    if (!isVisible) return;
    const leaving = new AbortController();
    const refresh = refresher(queryKey, REST_MS);
    const follow = async (): Promise<void> => {
      for await (const _ of reader.lifecycle({ signal: leaving.signal })) refresh();
    };
    follow().catch(noticeSignOut);
    return () => leaving.abort();
  }, [queryKey, isVisible]);
}
