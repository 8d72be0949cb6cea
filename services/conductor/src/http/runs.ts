import { randomUUID } from "node:crypto";
import { closedObject, isFinal, LIMITS, MessageRequest, numeric, Run, RunRequest } from "@tutti/contract";
import { Recording } from "@tutti/models";
import { runIdFor } from "../intake/intake.ts";
import { recordingOf } from "../record/recording.ts";
import { messageKey } from "../run/people/messages.ts";
import type { RunState } from "../run/state.ts";
import { viewOf } from "../view/run-view.ts";
import { type App, findRun, RunParams } from "./api.ts";
import { HttpError, PROBLEMS } from "./problems.ts";
import { IdempotencyHeader, type RunsApi, settled } from "./starting.ts";
import { requireRouting, ViewQuery } from "./views.ts";

const WaitQuery = closedObject({
  ...ViewQuery.shape,
  wait: numeric("a number of seconds")
    .min(0)
    .max(LIMITS.waitSeconds)
    .optional()
    .describe("Seconds to wait for the run to end, or to wait for a person."),
});

export function runRoutes(app: App, api: RunsApi): void {
  const { actor, backbone } = api;
  const view = (state: RunState, query: ViewQuery): Promise<Run> => viewOf(state, backbone.runs, query.view);

  app.post(
    "/v1/runs",
    {
      bodyLimit: LIMITS.requestBytes,
      schema: {
        summary: "Start a run",
        querystring: WaitQuery,
        headers: IdempotencyHeader,
        body: RunRequest,
        response: {
          200: Run.describe("With `wait`: it has ended, or waits."),
          202: Run.describe("It is stored."),
          ...PROBLEMS,
        },
      },
    },
    async ({ caller, body, headers, query }, reply) => {
      const { wait } = query;
      const key = headers["idempotency-key"];
      const id = runIdFor(caller.tenant, key);
      const state = await settled(api, { caller, params: { id } }, wait, reply, () =>
        api.startRun(caller, { id, request: body, mayRepeat: key !== undefined }),
      );
      const run = await view(state, query);
      const isSettled = wait !== undefined && (isFinal(run.status) || run.status === "waiting");
      return reply
        .code(isSettled ? 200 : 202)
        .header("location", `/v1/runs/${id}`)
        .send(run);
    },
  );

  app.get(
    "/v1/runs/:id",
    {
      schema: { summary: "Get a run", params: RunParams, querystring: WaitQuery, response: { 200: Run, ...PROBLEMS } },
    },
    async (request, reply) =>
      view(await settled(api, request, request.query.wait, reply, () => findRun(api, request)), request.query),
  );

  app.post(
    "/v1/runs/:id/cancel",
    {
      schema: {
        summary: "Cancel a run. One that has ended stays as it is",
        params: RunParams,
        querystring: ViewQuery,
        response: { 200: Run, ...PROBLEMS },
      },
    },
    async ({ caller, params, query }) => {
      const state = await findRun(api, { caller, params });
      return view((await actor.deliver(state.id, { type: "cancel" })) ?? state, query);
    },
  );

  app.post(
    "/v1/runs/:id/messages",
    {
      schema: {
        summary: "Answer a question, resume a run that was out of credit, or steer a live one",
        params: RunParams,
        querystring: ViewQuery,
        body: MessageRequest,
        response: { 202: Run, ...PROBLEMS },
      },
    },
    async ({ caller, params, body, query }, reply) => {
      const id = randomUUID();
      const found = await findRun(api, { caller, params });
      if (found.messages.length >= LIMITS.messages)
        throw new HttpError(
          409,
          "too_many_messages",
          `A run takes ${LIMITS.messages} messages. Cancel it, and continue it with \`from\`.`,
        );
      // An answer lets a run end, so it is taken however little room there is.
      if (!found.waiting && !found.end) await api.gate.quotas.requireRoom(caller);
      const state = await actor.deliverOnce(found, { type: "message", id, text: body.text });
      if (!state?.messages.includes(messageKey(id)))
        throw new HttpError(409, "run_ended", "The run has ended, so it takes no message.");
      return reply.code(202).send(await view(state, query));
    },
  );

  app.get(
    "/v1/runs/:id/recording",
    {
      schema: {
        summary: "The run's model replies, for `replay/FILE`",
        params: RunParams,
        querystring: ViewQuery,
        response: { 200: Recording, ...PROBLEMS },
      },
    },
    async ({ caller, params, query }) =>
      recordingOf(requireRouting(await findRun(api, { caller, params }), query), backbone.runs),
  );
}
