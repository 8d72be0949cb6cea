import { LIMITS, type Problem, type Waiting } from "@tutti/contract";
import type { FastifyReply, FastifyRequest } from "fastify";
import { z } from "zod";
import type { App } from "../http/api.ts";
import { HttpError } from "../http/problems.ts";
import { IdempotencyHeader, type RunsApi, settled } from "../http/starting.ts";
import { runIdFor } from "../intake/intake.ts";
import type { RunState } from "../run/state.ts";
import { hiddenWaiting } from "../view/hidden/events.ts";
import { viewOf } from "../view/run-view.ts";
import { pickEvents } from "../view/stored.ts";
import { Attendance, LEASE_SECONDS } from "./attendance.ts";
import { endingOf, type Failure } from "./ending.ts";
import { ChatReply } from "./replies.ts";
import { ChatRequest } from "./request.ts";
import { errorBody } from "./shapes.ts";
import { modelNames, presetOf, runRequestOf } from "./task.ts";

/** Longer than the SDKs pause before they send a request again that timed out. */
const RETRY_GRACE_SECONDS = 5;
/** The longest that a timer can be set for. */
const LONGEST_WAIT_SECONDS = 24 * 86_400;
const LONGEST_RETRY_SECONDS = 60;

const STOPPING: Failure = {
  status: 503,
  code: "unavailable",
  message: `The conductor is stopping. The run goes on: send the same request within ${LEASE_SECONDS} s for its answer.`,
};

const response = {
  200: z.unknown().describe("In OpenAI's shape."),
  "4xx": z.object({ error: z.looseObject({ message: z.string(), type: z.string(), code: z.string() }) }),
};

/** OpenAI's chat API, over ordinary runs. */
export function chatRoutes(app: App, api: RunsApi): void {
  const { settings } = api.backbone;
  const attendance = new Attendance(api);
  app.addHook("onClose", async () => attendance.stop());
  const onSend = inOpenAiShape;
  const modelOf = (id: string): object => ({ id, object: "model", created: 0, owned_by: "tutti" });

  app.get("/v1/models", { onSend, schema: { summary: "The presets, as OpenAI lists models", response } }, async () => ({
    object: "list",
    data: modelNames(settings).map(modelOf),
  }));

  app.get(
    "/v1/models/:model",
    {
      onSend,
      schema: { summary: "One preset, as OpenAI gives a model", params: z.object({ model: z.string() }), response },
    },
    async ({ params }) => {
      presetOf(params.model, settings);
      return modelOf(params.model);
    },
  );

  // Where the AI SDK's OpenAI provider goes unless it is told otherwise.
  app.post("/v1/responses", { onSend, bodyLimit: LIMITS.requestBytes, schema: { hide: true } }, async () => {
    throw new HttpError(
      404,
      "not_found",
      "Tutti has only /v1/chat/completions. In the AI SDK, use openai.chat(MODEL).",
    );
  });

  app.post(
    "/v1/chat/completions",
    {
      onSend,
      bodyLimit: LIMITS.requestBytes,
      schema: {
        summary: "Answer a conversation, as OpenAI does",
        headers: IdempotencyHeader,
        body: ChatRequest,
        response,
      },
    },
    async ({ caller, body, headers, log }, reply) => {
      const request = runRequestOf(body, settings);
      const isRetry = Number(reply.request.headers["x-stainless-retry-count"]) > 0;
      // A caller with a key of its own can come back at any time, so its run does not end with the call.
      const hold = headers["idempotency-key"] ? undefined : await attendance.hold(caller, request, isRetry);
      const key = headers["idempotency-key"] ?? hold?.idempotencyKey;
      const id = runIdFor(caller.tenant, key);
      let chatReply: ChatReply | undefined;
      let keepSeconds = 0;
      try {
        const state = await settled(api, { caller, params: { id } }, LONGEST_WAIT_SECONDS, reply, async () => {
          const started = await api.startRun(caller, { id, request, mayRepeat: true });
          chatReply = new ChatReply(reply, body, started, settings);
          return started;
        });
        if (state.end || state.waiting) {
          const ending = await conclude(api, state, request.outputSchema !== undefined);
          if ("content" in ending) chatReply?.answer(ending);
          else chatReply?.fail(ending);
        } else {
          keepSeconds = api.stopping.aborted ? LEASE_SECONDS : chatReply?.hasBegun ? 0 : RETRY_GRACE_SECONDS;
          chatReply?.fail(STOPPING);
        }
      } catch (error) {
        // The SDKs send the request again after a 5xx or a 429, and that must find the run that has been paid for.
        if (chatReply ? !(error instanceof HttpError) : hold?.isTakenOver) keepSeconds = LEASE_SECONDS;
        if (!chatReply) throw error;
        if (!(error instanceof HttpError)) log.error({ err: error, runId: id }, "request failed");
        const { statusCode, code, message } = error instanceof HttpError ? error : INTERNAL;
        chatReply.fail({ status: statusCode, code, message });
      } finally {
        await hold?.leave(keepSeconds);
      }
    },
  );
}

const INTERNAL = new HttpError(
  500,
  "internal",
  "The conductor failed. Send the same request again for the run's answer.",
);

/** Nobody can write to a run through this API, so one that waits is cancelled. The next request has its question. */
async function conclude(
  { actor, backbone: { runs } }: RunsApi,
  found: RunState,
  wantsJson: boolean,
): Promise<ReturnType<typeof endingOf>> {
  const state = found.end ? found : ((await actor.deliverOnce(found, { type: "cancel" })) ?? found);
  let waiting: Waiting | undefined = found.waiting;
  if (found.end?.status === "cancelled") {
    // A repeated request is given the same question.
    const { events } = await pickEvents(runs, found.id, ({ type }) => type === "run.waiting" || type === "run.resumed");
    const event = events.at(-1);
    if (event?.type === "run.waiting") waiting = event.data;
  }
  return endingOf(await viewOf(state, runs), waiting && hiddenWaiting(waiting), wantsJson);
}

/** Rewrites the refusals that these routes share with all others. */
async function inOpenAiShape(_request: FastifyRequest, reply: FastifyReply, payload: unknown): Promise<unknown> {
  if (!`${reply.getHeader("content-type")}`.startsWith("application/problem+json")) return payload;
  const { status, code, detail, errors }: Problem = JSON.parse(`${payload}`);
  // The official client would sleep for as long as it is told, which for a daily cap is hours.
  if (Number(reply.getHeader("retry-after")) > LONGEST_RETRY_SECONDS) reply.header("x-should-retry", "false");
  reply.type("application/json");
  return JSON.stringify(errorBody({ status, code, message: detail, errors }));
}
