import { StoredPages } from "@tutti/agent/pages";
import { InputError, StoredPage } from "@tutti/contract";
import { canonicalUrl } from "@tutti/web/links";
import { z } from "zod";
import { type Api, type App, findRun, RunParams } from "./api.ts";
import { HttpError, PROBLEMS } from "./problems.ts";

export function pageRoutes(app: App, api: Api): void {
  app.get(
    "/v1/runs/:id/pages",
    {
      schema: {
        summary: "A web page as the run fetched it. Nothing is fetched for this call",
        params: RunParams,
        querystring: z.object({
          url: z.string().describe("A citation's `source`."),
          fetchedAt: z
            .string()
            .optional()
            .describe("Its `fetchedAt`, for an earlier run's copy. By default, the latest."),
        }),
        response: { 200: StoredPage, ...PROBLEMS },
      },
    },
    async (request) => {
      const { id } = await findRun(api, request);
      const url = canonicalUrl(request.query.url);
      if (!url) throw InputError.at("url", "must be an http:// or https:// URL");
      const page = await new StoredPages(api.backbone.runs, id).cited(url, request.query.fetchedAt);
      if (!page) throw new HttpError(404, "not_found", "The run fetched no such page.");
      return page;
    },
  );
}
