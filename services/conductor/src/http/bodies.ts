import { InputError } from "@tutti/contract";
import { redact } from "@tutti/shared";
import type { FastifyRequest } from "fastify";
import { checkSize } from "../intake/size.ts";
import type { App } from "./api.ts";

declare module "fastify" {
  interface FastifyRequest {
    bodyBytes: number;
  }
  interface FastifyContextConfig {
    mostValues?: number;
    /** The route only passes its body on to other routes, which redact it and count it as stored. */
    forwardsBody?: boolean;
  }
}

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** Files must stay what their hashes say. They are redacted as agents read them. */
const FILE_FIELDS = ["workspace", "files", "blobs"];

/** Whatever the content type says: `curl -d` sends JSON as a form. A foreign form is stopped by its origin. */
export function readBodiesAsJson(app: App): void {
  app.decorateRequest("bodyBytes", 0);
  app.removeAllContentTypeParsers();
  app.addContentTypeParser<Buffer>("*", { parseAs: "buffer" }, async (request: FastifyRequest, bytes: Buffer) => {
    if (bytes.length === 0) return undefined;
    let body: unknown;
    try {
      body = JSON.parse(utf8.decode(bytes));
    } catch (error) {
      // The parser's message may quote a piece of a secret, which is too little to be recognised.
      const reason = (error as Error).message.replace(/, (\.\.\.)?".*is not valid JSON$/s, "");
      throw InputError.at("body", `is not JSON in UTF-8: ${reason}`);
    }
    const { mostValues, forwardsBody } = request.routeOptions.config;
    checkSize(body, "body", mostValues);
    if (forwardsBody) return body;
    request.bodyBytes = bytes.length;
    return withoutSecrets(body);
  });
}

function withoutSecrets(body: unknown): unknown {
  if (typeof body !== "object" || body === null || Array.isArray(body)) return body;
  const fields = Object.entries(body);
  return Object.fromEntries(fields.map(([name, value]) => [name, FILE_FIELDS.includes(name) ? value : redact(value)]));
}
