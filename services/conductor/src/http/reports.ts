import { closedObject, PlanFormat, Policy } from "@tutti/contract";
import { z } from "zod";
import { PLAN_PRINTERS } from "../plans/print.ts";
import { storedPlan } from "../plans/stored.ts";
import { itemsReport } from "../view/reports/items.ts";
import { dossierOf } from "../view/reports/load.ts";
import {
  answerReport,
  dispatchReport,
  planExport,
  planReport,
  progressExport,
  summaryReport,
} from "../view/reports/pages.ts";
import { viewOf } from "../view/run-view.ts";
import { type Api, type App, findRun, RunParams } from "./api.ts";
import { fileOf, sendFile } from "./downloads.ts";
import { HttpError, PROBLEMS } from "./problems.ts";
import { requireRouting, ViewQuery } from "./views.ts";

const REPORTS = { summary: summaryReport, items: itemsReport, dispatch: dispatchReport, plan: planReport };
const EXPORTS = { "PLAN.md": planExport, "PROGRESS.md": progressExport };

const ReportQuery = closedObject({
  ...ViewQuery.shape,
  format: Policy.shape.shows.optional().describe("Defaults to what the run's policy shows."),
});

const PlanQuery = closedObject({ ...ViewQuery.shape, format: PlanFormat.default("json") });

const MARKDOWN = "text/markdown";
const XML = "application/xml";

export function reportRoutes(app: App, api: Api): void {
  const { runs } = api.backbone;

  app.get(
    "/v1/runs/:id/report",
    {
      schema: {
        summary: "The run's closing report, or as much of it as there is so far",
        params: RunParams,
        querystring: ReportQuery,
        response: { 200: fileOf("XML for `items`, else Markdown.", MARKDOWN, XML), ...PROBLEMS },
      },
    },
    async ({ caller, params, query }, reply) => {
      const state = await findRun(api, { caller, params });
      const format = query.format ?? state.policy.shows;
      if (format === "answer") return sendFile(reply, MARKDOWN, answerReport(await viewOf(state, runs, query.view)));
      const dossier = await dossierOf(requireRouting(state, query), runs);
      return sendFile(reply, format === "items" ? XML : MARKDOWN, REPORTS[format](dossier));
    },
  );

  app.get(
    "/v1/runs/:id/plan",
    {
      schema: {
        summary: "The plan that the run waits with, or else the one in force",
        params: RunParams,
        querystring: PlanQuery,
        response: {
          200: fileOf("In the format asked for.", ...Object.values(PLAN_PRINTERS).map(({ mediaType }) => mediaType)),
          ...PROBLEMS,
        },
      },
    },
    async ({ caller, params, query }, reply) => {
      const plan = await storedPlan(requireRouting(await findRun(api, { caller, params }), query), runs);
      if (!plan) throw new HttpError(404, "no_plan", "This run has no plan.");
      const { mediaType, print } = PLAN_PRINTERS[query.format];
      return sendFile(reply, mediaType, print(plan));
    },
  );

  app.get(
    "/v1/runs/:id/exports/:name",
    {
      schema: {
        summary: "The run's plan or its progress, as a file to keep",
        params: RunParams.extend({ name: z.enum(["PLAN.md", "PROGRESS.md"]) }),
        querystring: ViewQuery,
        response: { 200: fileOf("As it stands now.", MARKDOWN), ...PROBLEMS },
      },
    },
    async ({ caller, params, query }, reply) => {
      const state = requireRouting(await findRun(api, { caller, params }), query);
      return sendFile(reply, MARKDOWN, EXPORTS[params.name](await dossierOf(state, runs)));
    },
  );
}
