import { closedObject, EventPage, numeric } from "@tutti/contract";
import type { FastifyRequest } from "fastify";
import { z } from "zod";
import { followRun } from "../feed/follow-run.ts";
import type { Reader } from "../feed/reader.ts";
import { hiddenEvent } from "../view/hidden/events.ts";
import { type Api, type App, findRun, RunParams } from "./api.ts";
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

export function eventRoutes(app: App, api: Api): void {
  const { backbone, actor, lifecycle, stopping } = api;
  const readers = new Set<Reader>();
  stopping.addEventListener("abort", () => {
    for (const reader of readers) reader.end("resume");
  });
  const admit = (reader: Reader): Reader => {
    readers.add(reader);
    reader.gone.addEventListener("abort", () => readers.delete(reader));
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
      admit(reader),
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
    preHandler: async (request) => {
      if (!isHidden(await findRun(api, request), request.query)) seeRouting.add(request);
    },
    wsHandler: (socket, request) => follow(request, socketReader(socket)),
    async handler(request, reply) {
      if (wantsStream(request)) return follow(request, eventStreamReader(reply.hijack().raw));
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
      summary: "Every run's lifecycle events from now on: a websocket, or server-sent events",
      querystring: ViewQuery,
      response: PROBLEMS,
    },
    wsHandler: (socket, { caller, query }: FastifyRequest<{ Querystring: ViewQuery }>) =>
      lifecycle.follow(admit(socketReader(socket)), caller.tenant, query.view === "full"),
    handler(request, reply) {
      if (!wantsStream(request))
        throw new HttpError(400, "invalid_input", "Open a websocket, or send Accept: text/event-stream.");
      lifecycle.follow(
        admit(eventStreamReader(reply.hijack().raw)),
        request.caller.tenant,
        request.query.view === "full",
      );
    },
  });
}
