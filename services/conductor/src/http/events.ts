import { closedObject, EventPage, numeric } from "@tutti/contract";
import type { FastifyReply, FastifyRequest } from "fastify";
import { z } from "zod";
import { followRun } from "../feed/follow-run.ts";
import type { Reader } from "../feed/reader.ts";
import { hiddenEvent } from "../view/hidden/events.ts";
import type { GatedApi } from "./access/gate.ts";
import { type App, findRun, RunParams } from "./api.ts";
import { HttpError, PROBLEMS } from "./problems.ts";
import { eventStreamReader, socketReader } from "./readers.ts";
import { isHidden, ViewQuery } from "./views.ts";

const Seq = numeric("an event's seq")
  .int()
  .min(0)
  .max(2 ** 32);
const EventsQuery = closedObject({
  ...ViewQuery.shape,
  after: Seq.default(0).describe("The last seq that you have."),
  deltas: z.stringbool().optional().describe("Streams only: also send live text."),
  limit: numeric().int().min(1).max(10_000).default(10_000).describe("Pages only."),
});
const EventsHeaders = z.object({ "last-event-id": Seq.optional().describe("Wins over `after`.") });

type EventsRequest = FastifyRequest<{ Params: z.infer<typeof RunParams>; Querystring: z.infer<typeof EventsQuery> }>;

const wantsStream = ({ headers }: FastifyRequest): boolean => headers.accept?.includes("text/event-stream") === true;

export function eventRoutes(app: App, api: GatedApi): void {
  const { backbone, actor, lifecycle, stopping, gate } = api;
  const patienceMs = backbone.settings.readerSeconds * 1000;
  const readers = new Set<Reader>();
  stopping.addEventListener("abort", () => {
    for (const reader of readers) reader.end("resume");
  });
  const revocations = new WeakMap<FastifyRequest, AbortSignal>();
  const hold = async (request: FastifyRequest, reply: FastifyReply): Promise<void> => {
    if (request.ws || wantsStream(request)) revocations.set(request, gate.hold(request, reply));
  };
  const admit = (request: FastifyRequest, reader: Reader): Reader => {
    const revoked = revocations.get(request);
    revoked?.addEventListener("abort", () => reader.end("revoked"));
    readers.add(reader);
    reader.gone.addEventListener("abort", () => readers.delete(reader));
    if (revoked?.aborted) reader.end("revoked");
    if (stopping.aborted) reader.end("resume");
    return reader;
  };
  const seeRouting = new WeakSet<object>();
  const follow = (request: EventsRequest, reader: Reader): Promise<void> => {
    const { params, query, headers } = request;
    const hidden = !seeRouting.has(request);
    const after = Number(headers["last-event-id"] ?? query.after);
    return followRun(
      backbone,
      actor,
      { runId: params.id, after, deltas: query.deltas === true, hidden },
      admit(request, reader),
    );
  };

  app.route({
    method: "GET",
    url: "/v1/runs/:id/events",
    schema: {
      summary:
        "A run's events: a websocket on upgrade, server-sent events for `Accept: text/event-stream`, else a page",
      params: RunParams,
      querystring: EventsQuery,
      headers: EventsHeaders,
      response: { 200: EventPage, ...PROBLEMS },
    },
    // Before the upgrade, so that an unknown run is a 404 for a websocket too.
    preHandler: async (request, reply) => {
      if (!isHidden(await findRun(api, request), request.query)) seeRouting.add(request);
      await hold(request, reply);
    },
    wsHandler: (socket, request) => follow(request, socketReader(socket, request.raw, patienceMs)),
    async handler(request, reply) {
      if (wantsStream(request)) return follow(request, eventStreamReader(reply.hijack().raw, patienceMs));
      const { after, limit } = request.query;
      const stored = await backbone.runs.events(request.params.id, after, limit);
      const events = seeRouting.has(request) ? stored : stored.map(hiddenEvent);
      const page = `{"events":[${events.map(({ json }) => json).join(",")}],"next":${after + events.length}}`;
      return reply.type("application/json").send(page as never);
    },
  });

  app.route({
    method: "GET",
    url: "/v1/events",
    schema: {
      summary: "The lifecycle events of the tenant's runs from now on: a websocket, or server-sent events",
      querystring: ViewQuery,
      response: PROBLEMS,
    },
    preHandler: hold,
    wsHandler: (socket, request: FastifyRequest<{ Querystring: ViewQuery }>) =>
      lifecycle.follow(
        admit(request, socketReader(socket, request.raw, patienceMs)),
        request.caller.tenant,
        request.query.view === "full",
      ),
    handler(request, reply) {
      if (!wantsStream(request))
        throw new HttpError(400, "invalid_input", "Open a websocket, or send Accept: text/event-stream.");
      lifecycle.follow(
        admit(request, eventStreamReader(reply.hijack().raw, patienceMs)),
        request.caller.tenant,
        request.query.view === "full",
      );
    },
  });
}
