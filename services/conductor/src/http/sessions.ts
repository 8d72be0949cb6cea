import { Identity, SignInCode } from "@tutti/contract";
import { kindOfToken } from "@tutti/shared";
import { stringifySetCookie } from "cookie";
import type { FastifyRequest } from "fastify";
import { z } from "zod";
import type { GatedApi } from "./access/gate.ts";
import { SESSION_COOKIE } from "./access/offer.ts";
import type { App } from "./api.ts";
import { HttpError, PROBLEMS } from "./problems.ts";

const SESSION_SECONDS = 7 * 86_400;
const CODE_SECONDS = 300;

const hasSession = ({ offer }: FastifyRequest): boolean => kindOfToken(offer.token) === "session";

/** Otherwise a stolen session could outlive its sign-out. */
async function refuseSession(request: FastifyRequest): Promise<void> {
  if (hasSession(request)) throw new HttpError(403, "signed_in", "A session cannot start another. Send a token.");
}

function cookieHeaders({ protocol, headers }: FastifyRequest, value: string, maxAge: number): Record<string, string> {
  const secure = protocol === "https" || headers.origin?.startsWith("https:");
  const attributes = { maxAge, secure, path: "/v1", httpOnly: true, sameSite: "strict" } as const;
  return {
    "set-cookie": stringifySetCookie({ name: SESSION_COOKIE, value, ...attributes }),
    "cache-control": "no-store",
  };
}

export function sessionRoutes(app: App, { gate: { credentials, quotas } }: GatedApi): void {
  const config = { scope: "any" } as const;

  app.post(
    "/v1/session",
    {
      config: { ...config, takesSignInCode: true },
      preHandler: refuseSession,
      schema: {
        summary: "Trade the bearer token, or a sign-in code in its place, for a cookie",
        response: { 200: Identity, ...PROBLEMS },
      },
    },
    async (request, reply) => {
      await quotas.countSignIn(request.caller);
      const { token } = await credentials.issue("session", request.caller, SESSION_SECONDS);
      return reply.headers(cookieHeaders(request, token, SESSION_SECONDS)).send(request.caller);
    },
  );

  app.get(
    "/v1/session",
    { config, schema: { summary: "The caller's tenant and scopes", response: { 200: Identity, ...PROBLEMS } } },
    async ({ caller }) => caller,
  );

  app.delete(
    "/v1/session",
    { config, schema: { summary: "Sign out", response: { 204: z.null().describe("Signed out."), ...PROBLEMS } } },
    async (request, reply) => {
      if (hasSession(request)) await credentials.endSession(request.offer.token);
      return reply
        .code(204)
        .headers(cookieHeaders(request, "", 0))
        .send(null);
    },
  );

  app.post(
    "/v1/session/codes",
    {
      config,
      preHandler: refuseSession,
      schema: {
        summary: "Make a code that signs one browser in as the caller, within five minutes",
        response: { 201: SignInCode, ...PROBLEMS },
      },
    },
    async ({ caller }, reply) => {
      await quotas.countSignIn(caller);
      const { token: code, expiresAt } = await credentials.issue("code", caller, CODE_SECONDS);
      return reply.code(201).header("cache-control", "no-store").send({ code, expiresAt });
    },
  );
}
