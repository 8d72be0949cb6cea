import { type Caps, InputError, type RunRequest } from "@tutti/contract";
import { type AnswerOutcome, CHARTER, type Charter, clip, type Earlier, type RunStore } from "@tutti/shared";
import type { RunState } from "../run/state.ts";

const MOST_EARLIER = 5;
const MOST_CHARS = 8000;
const MOST_CITATIONS = 50;

export type Continuation = {
  /** With what the earlier run was given, wherever it says nothing itself. */
  request: RunRequest & { task: string };
  caps?: Caps;
  earlier: Earlier[];
  /** The task is the same, so the plan goes on. */
  resumes: boolean;
};

export async function continuationOf(asked: RunRequest, state: RunState, runs: RunStore): Promise<Continuation> {
  if (!state.end) throw InputError.at("from", "has not ended. To steer it, send it a message.", "run_live");
  if (asked.workspace)
    throw InputError.at(
      "workspace",
      "cannot be given with `from`: the accepted work holds only for that run's own files",
    );
  const [[charter], [drafted]] = await Promise.all([
    runs.documents<Charter>(state.id, [CHARTER]),
    runs.documents<AnswerOutcome>(state.id, state.draft ? [state.draft.answer] : []),
  ]);
  if (!charter) throw new Error(`Run ${state.id} has no charter.`);

  const { task = charter.task } = asked;
  const resumes = task.trim() === charter.task.trim();
  const policy = typeof asked.policy === "string" ? { preset: asked.policy } : asked.policy;
  const request: Continuation["request"] = {
    ...asked,
    task,
    workspace: charter.snapshot ? { snapshot: charter.snapshot } : undefined,
    setup: asked.setup ?? charter.setup,
    changesTests: asked.changesTests ?? charter.changesTests,
    asOf: asked.asOf ?? charter.asOf,
    acceptance: asked.acceptance ?? (resumes ? charter.acceptance : undefined),
    outputSchema: asked.outputSchema ?? (resumes ? charter.outputSchema : undefined),
    // What guarded the earlier work goes on guarding it.
    protect: charter.protect ? [...new Set([...charter.protect, ...(asked.protect ?? [])])] : asked.protect,
    dataSensitivity: state.confidential ? "confidential" : asked.dataSensitivity,
    policy: {
      ...(policy?.preset ? {} : state.policy),
      ...definedIn(policy),
      ...(state.policy.shows === "answer" && { shows: "answer" }),
    },
  };
  const last = {
    task: resumes ? undefined : clip(charter.task, MOST_CHARS),
    answer: drafted && clip(drafted.answer.answer, MOST_CHARS),
    gaps: [...state.end.gaps, ...(state.end.error ? [state.end.error.message] : [])].slice(0, 20),
    citations: drafted?.citations.slice(0, MOST_CITATIONS) ?? [],
  };
  const earlier = [...(charter.earlier ?? []), last].slice(-MOST_EARLIER);
  return { request, caps: policy?.preset ? undefined : capsAfter(state.caps, asked), earlier, resumes };
}

const definedIn = (fields: object = {}): object =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));

/** Each cap is counted afresh. A fan-out that only followed the number of agents goes on following it. */
const capsAfter = (earlier: Caps, { caps = {} }: RunRequest): Caps => ({
  ...earlier,
  ...(earlier.fanout === earlier.agents && caps.agents !== undefined && { fanout: caps.agents }),
  ...definedIn(caps),
});
