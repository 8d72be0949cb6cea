import { RunChanges, Sha256 } from "@tutti/contract";
import type { MergeOutcome } from "@tutti/shared";
import { mergeOf } from "../view/files.ts";
import { type Api, type App, findRun, RunParams, type RunRequested } from "./api.ts";
import { fileOf, sendFile } from "./downloads.ts";
import { HttpError, PROBLEMS } from "./problems.ts";

export function changeRoutes(app: App, api: Api): void {
  const { runs } = api.backbone;

  async function findMerge(request: RunRequested): Promise<MergeOutcome> {
    const state = await findRun(api, request);
    if (!state.end) throw new HttpError(409, "run_live", "The run has not ended, so its changes are not final.");
    const merge = await mergeOf(state, runs);
    if (!merge?.files.length) throw new HttpError(404, "no_patch", "The run changed no file.");
    return merge;
  }

  app.get(
    "/v1/runs/:id/patch",
    {
      schema: {
        summary: "The run's change",
        params: RunParams,
        response: { 200: fileOf("As `git apply` takes it.", "text/x-diff"), ...PROBLEMS },
      },
    },
    async (request, reply) => {
      const patch = await runs.patch(request.params.id, (await findMerge(request)).patch);
      return sendFile(reply, "text/x-diff", patch);
    },
  );

  app.get(
    "/v1/runs/:id/changes",
    {
      schema: {
        summary: "The same change as whole files, for a three-way merge",
        params: RunParams,
        response: { 200: RunChanges, ...PROBLEMS },
      },
    },
    async (request) => {
      const { edits, landmarks } = await findMerge(request);
      return { edits, landmarks };
    },
  );

  app.get(
    "/v1/runs/:id/blobs/:hash",
    {
      schema: {
        summary: "A file of the run's change, before or after",
        params: RunParams.extend({ hash: Sha256 }),
        response: { 200: fileOf("Its bytes.", "application/octet-stream"), ...PROBLEMS },
      },
    },
    async (request, reply) => {
      const bytes = await runs.blob((await findRun(api, request)).id, request.params.hash);
      if (!bytes) throw new HttpError(404, "not_found", "The run has no such file.");
      return sendFile(reply, "application/octet-stream", bytes);
    },
  );
}
