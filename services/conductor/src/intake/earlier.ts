import { type Caps, InputError, type RunRequest } from "@tutti/contract";
import { type AnswerOutcome, CHARTER, type Charter, clip, type Earlier, type RunStore } from "@tutti/shared";
import { urlsIn } from "@tutti/web/links";
import type { RunState } from "../run/state.ts";

const MOST_EARLIER = 5;
const MOST_CHARS = 8000;
const MOST_CITATIONS = 50;
/** A gap keeps at least this much of a URL. */
const CLIPPED_URL_CHARS = 100;

export type Continuation = {
  /** With what the earlier run was given, wherever it says nothing itself. */
  request: RunRequest & { task: string };
  caps?: Caps;
  earlier: Earlier[];
  /** The task is the same, so the plan goes on. */
  resumes: boolean;
  /** What the new charter takes from the earlier one. */
  inherited: Pick<Charter, "planUrls" | "leftOut">;
};

export async function continuationOf(asked: RunRequest, state: RunState, runs: RunStore): Promise<Continuation> {
  if (!state.end) throw InputError.at("from", "has not ended. To steer it, send it a message.", "run_live");
  if (asked.workspace)
    throw InputError.at(
      "workspace",
      "cannot be given with `from`: the accepted work holds only for that run's own files",
    );
  const [[charter], [drafted], messages] = await Promise.all([
    runs.documents<Charter>(state.id, [CHARTER]),
    runs.documents<AnswerOutcome>(state.id, state.draft ? [state.draft.answer] : []),
    runs.documents<string>(state.id, [...state.messages]),
  ]);
  if (!charter) throw new Error(`Run ${state.id} has no charter.`);

  const { task = charter.task } = asked;
  const resumes = task.trim() === charter.task.trim();
  const policy = typeof asked.policy === "string" ? { preset: asked.policy } : asked.policy;
  const request: Continuation["request"] = {
    ...asked,
    task,
    workspace: charter.snapshot ? { snapshot: charter.snapshot } : undefined,
    // The user's own plan, if the run ended while that waited for approval.
    plan: asked.plan ?? (resumes && state.proposal?.by === "user" ? state.proposal.plan : undefined),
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
  const gaps = [...state.end.gaps, ...(state.end.error ? [state.end.error.message] : [])].slice(0, 20);
  const cleaned = withoutDoubtedLinks(drafted, gaps);
  const last = {
    task: resumes ? undefined : clip(charter.task, MOST_CHARS),
    answer: drafted && cleaned(clip(drafted.answer.answer, MOST_CHARS)),
    gaps: gaps.map(cleaned),
    citations: drafted?.citations.slice(0, MOST_CITATIONS) ?? [],
  };
  const earlier = [...(charter.earlier ?? []), last].slice(-MOST_EARLIER);
  const urls = [...(charter.planUrls ?? []), ...urlsIn(messages.join("\n"), { exactly: true })];
  const inherited = { planUrls: [...new Set(urls)], leftOut: charter.leftOut };
  return { request, caps: policy?.preset ? undefined : capsAfter(state.caps, asked), earlier, resumes, inherited };
}

/** A link that an agent has been shown is not challenged, so one that was made up must not be shown to the next. */
function withoutDoubtedLinks(drafted: AnswerOutcome | undefined, gaps: string[]): (text: string) => string {
  const doubts = [...gaps, ...(drafted?.unbacked ?? []).flatMap(({ claim, reason }) => [claim, reason])].join("\n");
  const backed = new Set(drafted?.citations.map(({ source }) => source));
  const isDoubted = (url: string): boolean => !backed.has(url) && doubts.includes(url.slice(0, CLIPPED_URL_CHARS));
  return (text) =>
    text.replace(/https?:\/\/[^\s"<>\]]+/gi, (link) =>
      [link, ...urlsIn(link)].some(isDoubted) ? "[a link that nothing backs]" : link,
    );
}

const definedIn = (fields: object = {}): object =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));

/** Each cap is counted afresh. A fan-out that only followed the number of agents goes on following it. */
const capsAfter = (earlier: Caps, { caps = {} }: RunRequest): Caps => ({
  ...earlier,
  ...(earlier.fanout === earlier.agents && caps.agents !== undefined && { fanout: caps.agents }),
  ...definedIn(caps),
});
