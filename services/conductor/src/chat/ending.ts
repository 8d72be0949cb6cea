import type { FieldError, Run, RunResult, Waiting } from "@tutti/contract";

/** What OpenAI's shapes have no place for. */
type Remarks = { runId: string; status: Run["status"] } & Partial<
  Pick<RunResult, "gaps" | "warnings" | "citations" | "verification" | "output">
>;

export type Answer = { content: string; remarks: Remarks; usage: Run["usage"] };
export type Failure = { status: number; code: string; message: string; errors?: FieldError[]; remarks?: Remarks };

/** The SDKs send a request again after 408, 409, 429 and 5xx, and each would be a new run. */
const RUN_FAILED = 424;

const listed = (gaps: string[]): string => gaps.map((gap) => `\n- ${gap}`).join("");

/** For a run that has ended, or that `waiting` has brought to its end. */
export function endingOf(run: Run, waiting: Waiting | undefined, wantsJson: boolean): Answer | Failure {
  const { id: runId, result, usage, error } = run;
  const status = waiting ? "waiting" : run.status;
  const { gaps, warnings, citations, verification } = result ?? {};
  const remarks = { runId, status, gaps, warnings, citations, verification };
  const failure = (code: string, message: string, more?: Partial<Remarks>): Failure => ({
    status: RUN_FAILED,
    code,
    message: `${message}\nThe run is ${runId}.`,
    remarks: { ...remarks, ...more },
  });
  if (waiting?.reason === "question")
    return wantsJson
      ? failure("needs_input", `The run has a question, and JSON has no place for it: ${waiting.message}`)
      : { content: waiting.message, remarks, usage };
  if (waiting?.reason === "quota")
    return failure("insufficient_quota", "A provider is out of credit, or the tenant's daily cap is spent.");
  if (waiting) return failure("needs_approval", "The run needs an approval, which only POST /v1/runs can wait for.");
  if (!result) return failure(error?.code ?? status, error?.message ?? `The run was ${status}.`);
  if (status === "completed")
    return { content: wantsJson ? JSON.stringify(result.output) : result.answer, remarks, usage };

  const rejected = result.verdict === "fail" ? ", and it failed its review" : "";
  const missing = `This answer is partial${rejected}. What is missing:${listed(result.gaps)}`;
  // JSON has no room for a warning, and a program would take it for whole.
  if (wantsJson) return failure("partial", missing, { output: result.output });
  // First, where no code block or comment that the answer leaves open can hide it.
  return { content: `${missing}\n\n---\n\n${result.answer}`, remarks, usage };
}
