import swagger from "@fastify/swagger";
import websocket from "@fastify/websocket";
import { fieldErrors, InputError, SOCKET_PROTOCOL } from "@tutti/contract";
import { adminToken } from "@tutti/shared";
import Fastify, { type FastifyBaseLogger, type FastifyRequest } from "fastify";
import { jsonSchemaTransform, type ZodTypeProvider } from "fastify-type-provider-zod";
import type { z } from "zod";
import { checkSize } from "../intake/size.ts";
import type { Api, App } from "./api.ts";
import { approvalRoutes } from "./approvals.ts";
import { requireToken } from "./auth.ts";
import { changeRoutes } from "./changes.ts";
import { deletionRoutes } from "./deletion.ts";
import { eventRoutes } from "./events.ts";
import { operationRoutes } from "./operations.ts";
import { HttpError, sendError } from "./problems.ts";
import { reportRoutes } from "./reports.ts";
import { routerRoutes } from "./route.ts";
import { runRoutes } from "./runs.ts";
import { snapshotRoutes } from "./snapshots.ts";

declare module "fastify" {
  interface FastifyContextConfig {
    mostValues?: number;
  }
}

export async function buildServer(api: Api): Promise<App> {
  const { settings, log, redis } = api.backbone;
  const app = Fastify({
    // Fastify's own lines about each request and address add nothing to ours.
    loggerInstance: log.child(
      {},
      { level: settings.logLevel === "info" ? "warn" : settings.logLevel },
    ) as FastifyBaseLogger,
    frameworkErrors: sendError,
  }).withTypeProvider<ZodTypeProvider>();
  app.setErrorHandler(sendError);
  app.setNotFoundHandler(({ method, url }) => {
    throw new HttpError(404, "not_found", `There is no ${method} ${url.split("?")[0]}. See /openapi.json.`);
  });
  readBodiesAsJson(app);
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
  await app.register(swagger, {
    openapi: {
      openapi: "3.1.0",
      info: { title: "Tutti", version: "1" },
      components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
      security: [{ token: [] }],
    },
    transform: jsonSchemaTransform,
  });

  app.get("/healthz", { schema: { summary: "The process is up", security: [] } }, () => ({ ok: true }));
  app.get("/readyz", { schema: { summary: "It can take requests", security: [] } }, () => {
    if (redis.status !== "ready") throw new HttpError(503, "unavailable", "Redis is out of reach.");
    return { ok: true };
  });
  app.get("/openapi.json", { schema: { summary: "This document", security: [] } }, () => app.swagger());

  await app.register(async (guarded: App) => {
    guarded.decorateRequest("caller");
    guarded.addHook("onRequest", requireToken(adminToken(settings)));
    guarded.addHook("onRequest", (_request, _reply, done) => {
      done(
        redis.status === "ready"
          ? undefined
          : new HttpError(503, "unavailable", "Redis is out of reach. Try again shortly."),
      );
    });
    for (const routes of [
      runRoutes,
      approvalRoutes,
      changeRoutes,
      eventRoutes,
      deletionRoutes,
      operationRoutes,
      reportRoutes,
      routerRoutes,
      snapshotRoutes,
    ])
      routes(guarded, api);
  });
  return app;
}

/** Whatever the content type says: `curl -d` sends JSON as a form. No cookie is taken, so a foreign form gains nothing. */
function readBodiesAsJson(app: App): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser<Buffer>("*", { parseAs: "buffer" }, async (request: FastifyRequest, bytes: Buffer) => {
    if (bytes.length === 0) return undefined;
    let body: unknown;
    try {
      body = JSON.parse(utf8.decode(bytes));
    } catch (error) {
      throw InputError.at("body", `is not JSON in UTF-8: ${(error as Error).message}`);
    }
    checkSize(body, "body", request.routeOptions.config.mostValues);
    return body;
  });
}

const utf8 = new TextDecoder("utf-8", { fatal: true });
