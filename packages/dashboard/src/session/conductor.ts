import { MutationCache, QueryCache, QueryClient } from "@tanstack/react-query";
import { Client, ProblemError } from "@tutti/client";
import { Signal } from "./signal.ts";

export const IDENTITY = ["identity"];
export const isReachable = new Signal(true);

const options = { url: location.origin, onContact: isReachable.set };
/** For reading. It rides out any outage. */
export const reader = new Client({ ...options, retrySeconds: Number.POSITIVE_INFINITY });
/** For what a person does, which must not take effect long after they gave up on it. */
export const writer = new Client({ ...options, retrySeconds: 5 });

export const hasStatus = (error: unknown, status: number): boolean =>
  error instanceof ProblemError && error.status === status;

/** Forgets all that the session was shown. */
export function endSession(): void {
  queries.setQueryData(IDENTITY, null);
  queries.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== IDENTITY[0] });
}

export function noticeSignOut(error: unknown): void {
  if (hasStatus(error, 401)) endSession();
}

export const queries = new QueryClient({
  queryCache: new QueryCache({ onError: noticeSignOut }),
  mutationCache: new MutationCache({ onError: noticeSignOut }),
  // The client does the retrying, and a conductor on this machine answers with no network.
  defaultOptions: { queries: { retry: false, networkMode: "always" }, mutations: { networkMode: "always" } },
});
