import { AgentRecord, ClaimList, closedObject, filledText, LIMITS, numeric } from "@tutti/contract";
import { claimsOfResult, recordOf } from "../record/record.ts";
import { hasResult } from "../view/shown-result.ts";
import { type Api, type App, findRun, RunParams } from "./api.ts";
import { HttpError, PROBLEMS } from "./problems.ts";
import { isHidden, requireRouting, ViewQuery } from "./views.ts";

const RecordQuery = closedObject({
  ...ViewQuery.shape,
  agent: filledText(LIMITS.pathChars).describe("As the run's events name it, such as `lead`."),
  step: numeric("a step's number").int().min(0).optional().describe("Gives only this step, uncut."),
});

export function recordRoutes(app: App, api: Api): void {
  const { runs } = api.backbone;

  app.get(
    "/v1/runs/:id/record",
    {
      schema: {
        summary: "What one agent was told, did and handed in, with each claim tied to its receipt",
        params: RunParams,
        querystring: RecordQuery,
        response: { 200: AgentRecord, ...PROBLEMS },
      },
    },
    async ({ caller, params, query }) => {
      const record = await recordOf(requireRouting(await findRun(api, { caller, params }), query), runs, query);
      if (record) return record;
      throw new HttpError(404, "no_record", `No agent ${JSON.stringify(query.agent)} has been briefed in this run.`);
    },
  );

  app.get(
    "/v1/runs/:id/claims",
    {
      schema: {
        summary: "The claims of the run's result, each tied to its receipt or marked unbacked",
        params: RunParams,
        querystring: ViewQuery,
        response: { 200: ClaimList, ...PROBLEMS },
      },
    },
    async ({ caller, params, query }) => {
      const state = await findRun(api, { caller, params });
      if (!state.end) throw new HttpError(409, "run_live", "The run has not ended, so its claims are not final.");
      return { claims: hasResult(state) ? await claimsOfResult(state, runs, isHidden(state, query)) : [] };
    },
  );
}
