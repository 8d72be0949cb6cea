import { createHash, timingSafeEqual } from "node:crypto";
import { SOCKET_TOKEN_PREFIX } from "@tutti/contract";
import { DEFAULT_TENANT } from "@tutti/shared";
import type { FastifyRequest, onRequestHookHandler } from "fastify";
import { HttpError } from "./problems.ts";

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();

export function requireToken(token: string): onRequestHookHandler {
  const expected = digest(token);
  return (request, _reply, done) => {
    const offered = offeredToken(request);
    if (offered !== undefined && timingSafeEqual(digest(offered), expected)) {
      request.caller = { tenant: DEFAULT_TENANT, scopes: ["admin"] };
      return done();
    }
    const fault = offered === undefined ? "No token was sent" : "The token is wrong";
    done(
      new HttpError(
        401,
        "unauthorized",
        `${fault}. Send "Authorization: Bearer TOKEN", with the conductor's TUTTI_TOKEN.`,
      ),
    );
  };
}

/** A browser cannot set a header on a websocket, so it offers the token as a subprotocol. */
function offeredToken({ headers }: FastifyRequest): string | undefined {
  const bearer = /^Bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1];
  if (bearer) return bearer;
  const protocols = headers["sec-websocket-protocol"]?.split(",").map((protocol) => protocol.trim());
  const encoded = protocols?.find((protocol) => protocol.startsWith(SOCKET_TOKEN_PREFIX));
  return encoded && Buffer.from(encoded.slice(SOCKET_TOKEN_PREFIX.length), "base64url").toString();
}
