import { z } from "zod";

export const FieldError = z.object({ field: z.string(), message: z.string() });
export type FieldError = z.infer<typeof FieldError>;

/** The body of every HTTP error (RFC 9457). */
export const Problem = z.object({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  code: z.string(),
  detail: z.string(),
  errors: z.array(FieldError).optional(),
});
export type Problem = z.infer<typeof Problem>;

/** A fault of the caller's that the caller can mend: HTTP 400, or exit code 2. */
export class InputError extends Error {
  readonly code: string;
  readonly errors: FieldError[];

  constructor(code: string, errors: FieldError[]) {
    super(errors.map(formatFieldError).join("\n"));
    this.name = "InputError";
    this.code = code;
    this.errors = errors;
  }

  static at(field: string, message: string, code = "invalid_input"): InputError {
    return new InputError(code, [{ field, message }]);
  }
}

export const formatFieldError = ({ field, message }: FieldError): string => (field ? `${field}: ${message}` : message);

const MOST_ERRORS = 20;

export function fieldErrors(issues: readonly z.core.$ZodIssue[], parent: PropertyKey[] = []): FieldError[] {
  return issues.slice(0, MOST_ERRORS).flatMap((issue) => {
    const path = [...parent, ...issue.path];
    const branch = issue.code === "invalid_union" ? likeliestBranch(issue.errors) : undefined;
    if (branch) return fieldErrors(branch, path);
    if (issue.code === "invalid_key") return fieldErrors(issue.issues, path);
    const message = issue.message.replace(/^Invalid input: expected (\w+), received undefined$/, "is required ($1)");
    return [{ field: z.core.toDotPath(path).slice(0, 300), message }];
  });
}

/** Of a union's branches, the one that the value was meant for: it has the right type and the fewest faults. */
function likeliestBranch(branches: z.core.$ZodIssue[][]): z.core.$ZodIssue[] | undefined {
  const isWrongType = (issue: z.core.$ZodIssue): boolean => issue.code === "invalid_type" && issue.path.length === 0;
  return branches.filter((issues) => !issues.some(isWrongType)).sort((a, b) => a.length - b.length)[0];
}

export function parseInput<T>(schema: z.ZodType<T>, value: unknown, parent: PropertyKey[] = []): T {
  const parsed = schema.safeParse(value);
  if (!parsed.success) throw new InputError("invalid_input", fieldErrors(parsed.error.issues, parent));
  return parsed.data;
}
