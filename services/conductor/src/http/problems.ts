import { STATUS_CODES } from "node:http";
import { type FieldError, InputError, Problem } from "@tutti/contract";
import { RunDeleted, redactMessage } from "@tutti/shared";
import type { FastifyError, FastifyReply, FastifyRequest } from "fastify";

export class HttpError extends Error {
  readonly statusCode: number;
  readonly code: string;
  readonly retryAfterSeconds: number | undefined;

  constructor(statusCode: number, code: string, message: string, retryAfterSeconds?: number) {
    super(message);
    this.statusCode = statusCode;
    this.code = code;
    this.retryAfterSeconds = retryAfterSeconds;
  }
}

const content = { "application/problem+json": { schema: Problem } };

/** For the `response` of a route's schema. */
export const PROBLEMS = {
  "4xx": { description: "The request is at fault, or past a limit.", content },
  503: { description: "Redis is out of reach, or nearly full.", content },
};

const INPUT_STATUSES: Record<string, number> = { idempotency_conflict: 422, missing_scope: 403 };

export function problemText(status: number, code: string, detail: string, errors?: FieldError[]): string {
  const problem: Problem = { type: "about:blank", title: STATUS_CODES[status] ?? "", status, code, detail, errors };
  return redactMessage(JSON.stringify(problem));
}

export function sendError(error: FastifyError, request: FastifyRequest, reply: FastifyReply): void {
  const send = (status: number, code: string, detail: string, errors?: FieldError[]): void => {
    if (status === 401) reply.header("www-authenticate", "Bearer");
    reply
      .code(status)
      .type("application/problem+json")
      .send(problemText(status, code, detail, errors));
  };
  if (error instanceof InputError) {
    return send(INPUT_STATUSES[error.code] ?? 400, error.code, error.message, error.errors);
  }
  if (error instanceof HttpError) {
    if (error.retryAfterSeconds) reply.header("retry-after", Math.ceil(error.retryAfterSeconds));
    return send(error.statusCode, error.code, error.message);
  }
  if (error instanceof RunDeleted) return send(404, "not_found", error.message);
  if (error.statusCode === 413) {
    return send(
      413,
      "too_large",
      `The body is larger than ${request.routeOptions.bodyLimit} bytes. Upload a large workspace as a snapshot.`,
    );
  }
  if (error.statusCode && error.statusCode < 500) return send(error.statusCode, "invalid_input", error.message);
  request.log.error({ err: error, route: request.routeOptions.url }, "request failed");
  send(500, "internal", "The conductor failed. Its log has the cause.");
}
