import swagger from "@fastify/swagger";
import websocket from "@fastify/websocket";
import { fieldErrors, InputError, SOCKET_PROTOCOL } from "@tutti/contract";
import Fastify, { type FastifyBaseLogger } from "fastify";
import { jsonSchemaTransform, type ZodTypeProvider } from "fastify-type-provider-zod";
import type { z } from "zod";
import { chatRoutes } from "../chat/routes.ts";
import { mcpRoutes } from "../mcp/routes.ts";
import { Webhooks } from "../webhooks/webhooks.ts";
import { Gate } from "./access/gate.ts";
import { SESSION_COOKIE } from "./access/offer.ts";
import type { Api, App } from "./api.ts";
import { approvalRoutes } from "./approvals.ts";
import { readBodiesAsJson } from "./bodies.ts";
import { changeRoutes } from "./changes.ts";
import { dashboardRoutes } from "./dashboard.ts";
import { deletionRoutes } from "./deletion.ts";
import { eventRoutes } from "./events.ts";
import { keyRoutes } from "./keys.ts";
import { listingRoutes } from "./listing.ts";
import { operationRoutes } from "./operations.ts";
import { pageRoutes } from "./pages.ts";
import { HttpError, sendError } from "./problems.ts";
import { recordRoutes } from "./records.ts";
import { reportRoutes } from "./reports.ts";
import { routerRoutes } from "./route.ts";
import { runRoutes } from "./runs.ts";
import { sessionRoutes } from "./sessions.ts";
import { dropUnreadReplies, slowRequestOptions } from "./slow-clients.ts";
import { snapshotRoutes } from "./snapshots.ts";
import { spendRoutes } from "./spend.ts";
import { runStarter } from "./starting.ts";

export async function buildServer(api: Api): Promise<App> {
  const { settings, log, redis } = api.backbone;
  const app = Fastify({
    // Fastify's own lines about each request and address add nothing to ours.
    loggerInstance: log.child(
      {},
      { level: settings.logLevel === "info" ? "warn" : settings.logLevel },
    ) as FastifyBaseLogger,
    frameworkErrors: sendError,
    // Routes subscribe to Redis as they are set up, and an outage then must be waited out like any other.
    pluginTimeout: 0,
    trustProxy: settings.trustedProxies.length > 0 && settings.trustedProxies,
    ...slowRequestOptions(settings),
  }).withTypeProvider<ZodTypeProvider>();
  app.setErrorHandler(sendError);
  readBodiesAsJson(app);
  dropUnreadReplies(app, settings);
  app.setValidatorCompiler<z.ZodType>(({ schema, httpPart }) => (data) => {
    const parsed = schema.safeParse(data ?? undefined);
    if (!parsed.success) {
      const errors = fieldErrors(parsed.error.issues).map(({ field, message }) => ({
        field: field || `${httpPart}`,
        message,
      }));
      return { error: new InputError("invalid_input", errors) };
    }
    return { value: httpPart === "headers" ? data : parsed.data };
  });
  // Replies are typed by their schemas at compile time, so they are not checked again.
  app.setSerializerCompiler(() => JSON.stringify);

  await app.register(websocket, {
    options: {
      maxPayload: 1024,
      handleProtocols: (offered: Set<string>) => offered.has(SOCKET_PROTOCOL) && SOCKET_PROTOCOL,
    },
  });
  // A route that does not exist asks for no token, so its body is not even read.
  app.addHook("onRequest", ({ is404, method, url }, _reply, done) => {
    done(
      is404
        ? new HttpError(404, "not_found", `There is no ${method} ${url.split("?")[0]}. See /openapi.json.`)
        : undefined,
    );
  });
  await app.register(swagger, {
    openapi: {
      openapi: "3.1.0",
      info: { title: "Tutti", version: "1" },
      components: {
        securitySchemes: {
          token: { type: "http", scheme: "bearer" },
          session: { type: "apiKey", in: "cookie", name: SESSION_COOKIE },
        },
      },
      security: [{ token: [] }, { session: [] }],
    },
    transform: jsonSchemaTransform,
  });

  app.get("/healthz", { schema: { summary: "The process is up", security: [] } }, () => ({ ok: true }));
  app.get("/readyz", { schema: { summary: "It can take requests", security: [] } }, () => {
    if (redis.status !== "ready") throw new HttpError(503, "unavailable", "Redis is out of reach.");
    return { ok: true };
  });
  app.get("/openapi.json", { schema: { summary: "This document", security: [] } }, () => app.swagger());
  dashboardRoutes(app);

  await app.register(async (guarded: App) => {
    const gate = await Gate.open(api);
    const webhooks = new Webhooks(api);
    guarded.addHook("onClose", () => webhooks.stop());
    const startRun = runStarter({ ...api, gate }, webhooks);
    guarded.decorateRequest("caller");
    guarded.decorateRequest("offer");
    guarded.addHook("onRequest", async (request) => {
      if (redis.status !== "ready")
        throw new HttpError(503, "unavailable", "Redis is out of reach. Try again shortly.");
      await gate.admit(request);
    });
    guarded.addHook("preValidation", (request) => gate.confirm(request));
    guarded.addHook("preParsing", async (request, reply, body) => gate.quotas.countUpload(request, reply, body));
    for (const routes of [
      runRoutes,
      approvalRoutes,
      changeRoutes,
      chatRoutes,
      eventRoutes,
      deletionRoutes,
      keyRoutes,
      listingRoutes,
      mcpRoutes,
      operationRoutes,
      pageRoutes,
      recordRoutes,
      reportRoutes,
      routerRoutes,
      sessionRoutes,
      snapshotRoutes,
      spendRoutes,
    ])
      routes(guarded, { ...api, gate, startRun });
  });
  return app;
}
