import { type FieldError, Problem } from "@tutti/contract";

/** The conductor answered, and the answer was no. */
export class ProblemError extends Error {
  readonly status: number;
  readonly code: string;
  readonly errors: FieldError[];
  /** How long the conductor asks the caller to wait. */
  readonly retryAfterSeconds: number | undefined;

  constructor({ status, code, detail, errors = [] }: Omit<Problem, "type" | "title">, retryAfterSeconds?: number) {
    super(detail);
    this.name = "ProblemError";
    this.status = status;
    this.code = code;
    this.errors = errors;
    this.retryAfterSeconds = retryAfterSeconds;
  }

  /** A proxy or another program may answer in the conductor's place, with a body that is no problem document. */
  static of(response: Response, body: string): ProblemError {
    const problem = Problem.safeParse(parseJson(body));
    if (problem.success)
      return new ProblemError(problem.data, Number(response.headers.get("retry-after")) || undefined);
    const detail = `${response.url} did not answer as Tutti does (HTTP ${response.status}): ${body.slice(0, 200)}`;
    return new ProblemError({ status: response.status, code: "unexpected_response", detail });
  }
}

/** No answer came, or it broke off. */
export class ConnectionError extends Error {
  constructor(url: string, cause: unknown) {
    super(`Cannot reach the conductor at ${url}: ${deepestMessage(cause)}`, { cause });
    this.name = "ConnectionError";
  }
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Node's fetch says only "fetch failed", and keeps the reason in `cause`. */
function deepestMessage(error: unknown): string {
  if (error instanceof AggregateError) return deepestMessage(error.errors[0]);
  if (!(error instanceof Error)) return String(error);
  return error.cause ? deepestMessage(error.cause) : error.message;
}
