import { STATUS_CODES } from "node:http";
import type { Socket } from "node:net";
import type { Settings } from "@tutti/shared";
import type { FastifyHttpOptions, RawServerDefault } from "fastify";
import type { App } from "./api.ts";
import { problemText } from "./problems.ts";

const HEADER_SECONDS = 20;
const HEADER_BYTES = 16 * 1024;
/** A smaller reply fits in the system's own buffers. */
const LARGE_REPLY_BYTES = 64 * 1024;

/** Node's clocks for a request run from its first byte to its last, so trickling bytes gains a client nothing. */
export function slowRequestOptions({ requestSeconds }: Settings): FastifyHttpOptions<RawServerDefault> {
  const requestTimeout = Math.ceil(requestSeconds * 1000);
  const headersTimeout = Math.min(HEADER_SECONDS * 1000, requestTimeout);
  const refusals: Record<string, [status: number, code: string, detail: string]> = {
    ERR_HTTP_REQUEST_TIMEOUT: [
      408,
      "too_slow",
      `Headers must arrive within ${headersTimeout / 1000} s, and the whole request within ${requestSeconds} s.`,
    ],
    HPE_HEADER_OVERFLOW: [431, "too_large", `The URL and headers are larger than ${HEADER_BYTES} bytes.`],
  };
  return {
    requestTimeout,
    http: { requestTimeout, headersTimeout, connectionsCheckingInterval: 1000, maxHeaderSize: HEADER_BYTES },
    clientErrorHandler(error: { code: string }, socket: Socket) {
      const [status, code, detail] = refusals[error.code] ?? [400, "invalid_input", "The request is not valid HTTP."];
      const body = problemText(status, code, detail);
      const headers = `connection: close\r\ncontent-type: application/problem+json\r\ncontent-length: ${body.length}`;
      if (socket.writable) socket.write(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers}\r\n\r\n${body}`);
      socket.destroy();
    },
  };
}

/** A reply that nobody takes would stay in memory for as long as its connection. */
export function dropUnreadReplies(app: App, { readerSeconds }: Settings): void {
  app.addHook("onSend", (_request, reply, payload, done) => {
    const isWhole = typeof payload === "string" || Buffer.isBuffer(payload);
    if (isWhole && payload.length > LARGE_REPLY_BYTES) reply.raw.setTimeout(readerSeconds * 1000);
    done(null, payload);
  });
}
