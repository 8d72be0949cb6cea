import type { QueryKey } from "@tanstack/react-query";
import { queries } from "./conductor.ts";

/** Gives a function that reloads some queries: at once, then with a rest between loads, and never missing the last call. */
export function refresher(queryKey: QueryKey, restMs: number): () => void {
  let isWanted = false;
  let isBusy = false;
  async function work(): Promise<void> {
    isBusy = true;
    while (isWanted) {
      // A first load that is under way cannot be restarted, and may be older than the news.
      isWanted = queries.isFetching({ queryKey }) > 0;
      await queries.invalidateQueries({ queryKey }, { cancelRefetch: false });
      await new Promise((resolve) => setTimeout(resolve, restMs));
    }
    isBusy = false;
  }
  return () => {
    isWanted = true;
    if (!isBusy) void work();
  };
}
