import { closedObject, InputError, LIMITS, numeric, RunList, RunStatus, text } from "@tutti/contract";
import type { RunStore } from "@tutti/shared";
import { z } from "zod";
import type { RunState } from "../run/state.ts";
import { statusOf, viewOf } from "../view/run-view.ts";
import { metadataOf, skipDeleted } from "../view/stored.ts";
import type { Api, App } from "./api.ts";
import { PROBLEMS } from "./problems.ts";
import { ViewQuery } from "./views.ts";

/** How many runs one filtered request looks at, and how many of them it holds at a time. */
const MOST_SCANNED = 500;
const BATCH = 50;

const ListQuery = closedObject({
  ...ViewQuery.shape,
  limit: numeric().int().min(1).max(200).default(50),
  cursor: z.string().optional(),
  status: z
    .string()
    .transform((list) => list.split(",").map((status) => status.trim().toLowerCase()))
    .pipe(z.array(RunStatus))
    .optional()
    .describe("One or more, with commas between."),
  search: text(LIMITS.pathChars).optional().describe("Words that must all be in the title, the id or the metadata."),
});
type Filter = { status?: RunStatus[]; words: string[] };

export function listingRoutes(app: App, { actor, backbone: { runs } }: Api): void {
  app.get(
    "/v1/runs",
    {
      schema: {
        summary: `List runs, newest first. A filter looks at ${MOST_SCANNED} runs at most, so a page may be short`,
        querystring: ListQuery,
        response: { 200: RunList, ...PROBLEMS },
      },
    },
    async ({ caller, query: { limit, cursor, status, search, view } }) => {
      const words = search?.toLowerCase().match(/\S+/g) ?? [];
      const reach = status || words.length > 0 ? MOST_SCANNED : limit;
      const ids = await actor.index.page(caller.tenant, reach + 1, cursor);
      if (!ids) throw InputError.at("cursor", "is not the `next` of any page");

      const found: RunState[] = [];
      let scanned = 0;
      while (scanned < Math.min(reach, ids.length) && found.length < limit) {
        const batch = ids.slice(scanned, Math.min(reach, scanned + BATCH)).map(async (id) => {
          const state = await actor.read(id);
          return state && (await matches(state, { status, words }, runs).catch(skipDeleted)) ? state : undefined;
        });
        for (const state of await Promise.all(batch)) {
          if (found.length === limit) break;
          if (state) found.push(state);
          scanned++;
        }
      }
      const views = await Promise.all(found.map((state) => viewOf(state, runs, view).catch(skipDeleted)));
      return {
        runs: views.filter((run) => run !== undefined),
        next: (ids.length > scanned && ids[scanned - 1]) || null,
      };
    },
  );
}

/** It reads only what every view shows, so that a search cannot probe hidden routing. */
async function matches(state: RunState, { status, words }: Filter, runs: RunStore): Promise<boolean> {
  const { id, title, end } = state;
  if (status && !status.includes(statusOf(state, !end && (await runs.ledger(id)).started))) return false;
  const missing = words.filter((word) => !`${title} ${id}`.toLowerCase().includes(word));
  if (missing.length === 0) return true;
  const metadata = (await metadataOf(state, runs)) ?? {};
  const labels = Object.entries(metadata).map(([name, value]) => `${name}=${value}`.toLowerCase());
  return missing.every((word) => labels.some((label) => label.includes(word)));
}
