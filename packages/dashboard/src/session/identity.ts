import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { type Identity, may, type Scope } from "@tutti/contract";
import { hasStatus, IDENTITY, queries, reader } from "./conductor.ts";
import { Signal } from "./signal.ts";

export const linkWasRefused = new Signal(false);

/** A link carries its code in the fragment, which no server logs. It is taken out of the address bar at once. */
function takeCode(): string | null {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  if (code) history.replaceState(null, "", location.pathname + location.search);
  return code;
}

async function identify(): Promise<Identity | null> {
  const code = takeCode();
  if (code) await reader.signIn(code).catch(() => linkWasRefused.set(true));
  return reader.identity().catch((error: unknown) => {
    if (hasStatus(error, 401)) return null;
    throw error;
  });
}

// A link that is pasted into an open tab changes only the fragment.
addEventListener("hashchange", () => location.hash.startsWith("#code=") && queries.resetQueries());

/** Its data is null when nobody is signed in. */
export const useIdentity = (): UseQueryResult<Identity | null> => useQuery({ queryKey: IDENTITY, queryFn: identify });

export function useMay(scope: Scope): boolean {
  const { data } = useQuery({ queryKey: IDENTITY, queryFn: identify, enabled: false });
  return data ? may(data, scope) : false;
}
