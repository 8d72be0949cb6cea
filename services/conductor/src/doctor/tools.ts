import type { CheckupRequest, Diagnosis } from "@tutti/contract";
import { hasSearch, plural, type Settings } from "@tutti/shared";
import { about } from "./diagnosis.ts";

type Calls = CheckupRequest["calls"];
const search = about("search");

/** Each engine alone, since in a run one that works would hide one that does not. */
export async function examineSearch(settings: Settings, calls: Calls, signal: AbortSignal): Promise<Diagnosis[]> {
  if (!hasSearch(settings))
    return [search.skipped("None is set up: scouts can fetch pages, but not search. See docs/research.md.")];
  if (calls === "none") return [search.skipped("It is set up, and was not tried.")];
  const { enginesOf, searchWeb } = await import("@tutti/web");
  const fix = "Check its address or key. See docs/research.md.";
  return Promise.all(
    enginesOf(settings).map((engine) =>
      searchWeb([engine], { query: "weather" }, signal).then(
        ({ hits }) =>
          hits.length > 0
            ? search.ok(`${engine.name} gave ${plural(hits.length, "result")}.`)
            : search.warning(`${engine.name} answered, but found nothing for a common word.`, fix),
        (error: Error) => search.fault(error.message, fix),
      ),
    ),
  );
}

export async function examineMcpServers(_settings: Settings, _calls: Calls, _signal: AbortSignal): Promise<Diagnosis[]> {
  return [];
}
