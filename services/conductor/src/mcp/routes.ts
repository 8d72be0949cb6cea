import { isIP, isIPv6 } from "node:net";
import { LIMITS } from "@tutti/contract";
import type { FastifyRequest } from "fastify";
import type { Api, App } from "../http/api.ts";
import { HttpError } from "../http/problems.ts";

/**
 * MCP over streamable HTTP. It keeps no session, so any conductor can take any request. Its tools call this
 * conductor's own API with the caller's token, which is how every scope and limit binds them.
 */
export function mcpRoutes(app: App, { backbone, stopping }: Api): void {
  app.route({
    method: ["POST", "GET", "DELETE"],
    url: "/mcp",
    bodyLimit: LIMITS.requestBytes,
    config: { scope: "any", forwardsBody: true },
    schema: { hide: true },
    onRequest: async (request) => refusePages(request, backbone.settings.allowedOrigins),
    async handler(request, reply) {
      if (request.method !== "POST") {
        reply.header("allow", "POST");
        throw new HttpError(405, "method_not_allowed", "This server keeps no session, so it takes only POST.");
      }
      const { serveOverHttp } = await import("@tutti/mcp/http");
      const { localAddress = "", localPort } = request.socket;
      const url = `http://${isIPv6(localAddress) ? `[${localAddress}]` : localAddress}:${localPort}`;
      const conductor = { url, token: request.offer.token, stopping };
      await serveOverHttp(request.raw, reply.hijack().raw, request.body, conductor);
    },
  });
}

/** That the origin is the request's own host is not enough: a page can point its own name at this machine. */
function refusePages({ headers: { origin }, host }: FastifyRequest, allowed: readonly string[]): void {
  if (origin === undefined || allowed.includes(origin)) return;
  const page = URL.canParse(origin) ? new URL(origin) : undefined;
  const hasFixedName = page?.hostname === "localhost" || isIP(page?.hostname.replace(/^\[|\]$/g, "") ?? "") > 0;
  if (hasFixedName && page?.host === host.toLowerCase()) return;
  const advice = "The operator can list it in TUTTI_ALLOWED_ORIGINS.";
  throw new HttpError(403, "foreign_origin", `Pages of ${origin.slice(0, 200)} may not use /mcp. ${advice}`);
}
