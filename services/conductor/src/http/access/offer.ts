import { SOCKET_TOKEN_PREFIX } from "@tutti/contract";
import { parseCookie } from "cookie";
import type { FastifyRequest } from "fastify";
import { HttpError } from "../problems.ts";

export const SESSION_COOKIE = "tutti_session";

/** `isAmbient`: the browser sent it by itself, so another site's page may be behind the request. */
export type Offer = { token: string; isAmbient: boolean };

export function offerOf({ headers }: FastifyRequest): Offer | undefined {
  const token = /^Bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1] ?? subprotocolToken(headers);
  if (token) return { token, isAmbient: false };
  const session = parseCookie(headers.cookie ?? "")[SESSION_COOKIE];
  return session ? { token: session, isAmbient: true } : undefined;
}

/** A browser cannot set a header on a websocket, so it offers the token as a subprotocol. */
function subprotocolToken(headers: FastifyRequest["headers"]): string | undefined {
  const protocols = headers["sec-websocket-protocol"]?.split(",").map((protocol) => protocol.trim());
  const encoded = protocols?.find((protocol) => protocol.startsWith(SOCKET_TOKEN_PREFIX));
  return encoded && Buffer.from(encoded.slice(SOCKET_TOKEN_PREFIX.length), "base64url").toString();
}

export const isRead = ({ method }: FastifyRequest): boolean => method === "GET" || method === "HEAD";

/** SameSite alone would trust every other port of this host, and every other host of its domain. */
export function checkOrigin(request: FastifyRequest, { isAmbient }: Offer, allowed: readonly string[]): void {
  if (!request.ws && !isAmbient) return;
  const { origin } = request.headers;
  if (origin === undefined) {
    if (isRead(request)) return;
    throw new HttpError(403, "foreign_origin", "A write that is signed in by cookie must have an Origin header.");
  }
  const host = request.host.toLowerCase();
  if ([`http://${host}`, `https://${host}`, ...allowed].includes(origin)) return;
  const advice = "The operator can list it in TUTTI_ALLOWED_ORIGINS.";
  throw new HttpError(403, "foreign_origin", `Pages of ${origin.slice(0, 200)} may not use this conductor. ${advice}`);
}
