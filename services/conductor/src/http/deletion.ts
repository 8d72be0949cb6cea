import { z } from "zod";
import { Housekeeper } from "../actor/housekeeper.ts";
import { RUN_ID } from "../intake/intake.ts";
import { type Api, type App, findRun, RunParams } from "./api.ts";
import { HttpError, PROBLEMS } from "./problems.ts";

export function deletionRoutes(app: App, api: Api): void {
  const housekeeper = new Housekeeper(api.backbone, api.actor);

  app.delete(
    "/v1/runs/:id",
    {
      schema: {
        summary: "Delete a run that has ended, with all that it stored",
        params: RunParams,
        response: { 204: z.null().describe("Deleted."), ...PROBLEMS },
      },
    },
    async (request, reply) => {
      const { id } = request.params;
      // The conductor that took an earlier request may have died half way.
      const tombstone = RUN_ID.test(id) ? await api.backbone.runs.tombstone(id) : undefined;
      if (tombstone?.tenant === request.caller.tenant) await housekeeper.clearAway(id, tombstone);

      const state = await findRun(api, request);
      if (!state.end) throw new HttpError(409, "run_live", "The run has not ended. Cancel it first, then delete it.");
      await housekeeper.delete(state);
      return reply.code(204).send(null);
    },
  );
}
