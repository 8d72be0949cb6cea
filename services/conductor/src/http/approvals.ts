import { ApprovalRequest, Run } from "@tutti/contract";
import { z } from "zod";
import { viewOf } from "../view/run-view.ts";
import { type Api, type App, findRun, RunParams } from "./api.ts";
import { HttpError, PROBLEMS } from "./problems.ts";
import { ViewQuery } from "./views.ts";

export function approvalRoutes(app: App, api: Api): void {
  app.post(
    "/v1/runs/:id/approvals/:approval",
    {
      schema: {
        summary: "Approve or reject the plan, or one tool call, that a run waits with. The first decision stands",
        params: RunParams.extend({ approval: z.string() }),
        querystring: ViewQuery,
        body: ApprovalRequest,
        response: { 200: Run, ...PROBLEMS },
      },
    },
    async (request) => {
      const { params, body, query } = request;
      const { approval } = params;
      const state = await api.actor.deliverOnce(await findRun(api, request), {
        type: "approval",
        id: approval,
        ...body,
      });
      const approved = state && Object.hasOwn(state.decisions, approval) ? state.decisions[approval] : undefined;
      if (!state || approved === undefined)
        throw new HttpError(409, "not_waiting", `The run does not wait for the approval ${JSON.stringify(approval)}.`);
      if (approved !== body.approved)
        throw new HttpError(409, "already_decided", `That was already ${approved ? "approved" : "rejected"}.`);
      return viewOf(state, api.backbone.runs, query.view);
    },
  );
}
