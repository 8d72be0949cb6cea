import { type Client, ProblemError } from "@tutti/client";
import { type Event, isFinal, type Run, type Waiting } from "@tutti/contract";
import { EXIT, EXIT_OF_STATUS, type ExitCode } from "../exit.ts";
import { say } from "../terminal/output.ts";
import { openProgress } from "../terminal/progress.ts";
import { ask, canAsk, decisionIn } from "../terminal/question.ts";
import { report } from "../terminal/summary.ts";
import { shellWord } from "../terminal/wording.ts";
import { sayHowToApply } from "./changes.ts";

export type FollowOptions = {
  json?: boolean;
  /** The `--model` that a later command must repeat to go on with this run. */
  model?: string;
  /** The `--dir` that `tutti apply` must repeat. */
  dir?: string;
  /** Called once the run has ended and is reported, in place of showing how to apply it. May change the exit code. */
  afterwards?: (client: Client, run: Run) => Promise<ExitCode | undefined>;
  /** Takes over, in place of any report, when the run has ended, waits for approval, or asks what nobody here can answer. */
  instead?: (client: Client, run: Run) => Promise<ExitCode>;
  /** What has happened so far, when the run is not new. */
  history?: Event[];
  /** A message has just been sent, so a wait at the end of `history` is over. */
  answered?: boolean;
  /** Resolves when the person wants the run cancelled. */
  cancelled?: Promise<void>;
  /** For a run on another command's stack: whether that has gone, so that no more events can come. */
  abandoned?: () => Promise<boolean>;
};

const LOOK_MS = 1000;

const endsWait = ({ type }: Event): boolean => type === "run.resumed" || type === "run.finished";

/** Shows the run's progress until it ends, or waits with no one here to answer, and then reports it. */
export async function follow(client: Client, run: Run, options: FollowOptions): Promise<ExitCode> {
  const { history = [], answered, cancelled, abandoned } = options;
  const progress = await openProgress(run);
  const leave = new AbortController();
  let question: AbortController | undefined;
  let failure: unknown;
  let isFollowing = true;
  const fail = (error: unknown): void => {
    failure = error;
    leave.abort();
  };

  // The stream is read on meanwhile: the answer, or a cancel, may come from somewhere else.
  async function answer(waiting: Waiting): Promise<void> {
    progress.pause();
    question?.abort();
    question = new AbortController();
    const { signal } = question;
    const { approval } = waiting;
    if (approval && !waiting.calls && options.instead) return leave.abort();
    if (approval && !waiting.calls) say(`\n${await client.plan(run.id, { format: "text" })}`);
    const text = canAsk() ? await ask(waiting, signal) : undefined;
    if (signal.aborted) return;
    if (text === undefined) leave.abort();
    else if (approval) await client.decide(run.id, approval, decisionIn(text)).catch(ignoreEnded);
    else await client.reply(run.id, text).catch(ignoreEnded);
  }

  cancelled
    ?.then(() => {
      if (!isFollowing) return undefined;
      say("\nCancelling. Press Ctrl-C again to leave at once.");
      return client.cancel(run.id);
    })
    .catch(fail);

  for (const event of history) progress.show(event);
  if (await abandoned?.()) {
    progress.pause();
    return conclude(client, await client.get(run.id), options);
  }
  const lookout = abandoned && setInterval(() => abandoned().then((gone) => gone && leave.abort(), fail), LOOK_MS);
  const open = history.findLast((event) => event.type === "run.waiting" || endsWait(event));
  if (open?.type === "run.waiting" && !answered) answer(open.data).catch(fail);
  try {
    for await (const event of client.events(run.id, { after: history.at(-1)?.seq, signal: leave.signal })) {
      if (endsWait(event)) question?.abort();
      progress.show(event);
      if (event.type === "run.waiting") answer(event.data).catch(fail);
    }
  } catch (error) {
    if (!leave.signal.aborted || failure) throw failure ?? error;
  } finally {
    isFollowing = false;
    progress.pause();
    clearInterval(lookout);
    question?.abort();
  }
  return conclude(client, await client.get(run.id), options);
}

function ignoreEnded(error: unknown): void {
  if (!(error instanceof ProblemError && error.status === 409)) throw error;
}

/** Reports a run that this command will follow no further. */
async function conclude(
  client: Client,
  run: Run,
  { json, model, dir, afterwards, instead }: FollowOptions,
): Promise<ExitCode> {
  if (instead) return instead(client, run);
  report(run, json);
  if (isFinal(run.status)) {
    if (!afterwards) sayHowToApply(run, dir);
    return (await afterwards?.(client, run)) ?? EXIT_OF_STATUS[run.status];
  }
  say(`\n${run.waiting ? howToReply(run, model) : howToResume(run)}`);
  return run.waiting ? EXIT.waiting : EXIT.failed;
}

export function howToReply({ id, waiting }: Run, model?: string): string {
  const target = `${id}${model ? ` --model ${shellWord(model)}` : ""}`;
  if (waiting?.calls)
    return `To let a call run: tutti approve ${target} --call ${shellWord(waiting.approval ?? "")}\nTo refuse it, add: --reject --reason "WHY"`;
  if (waiting?.approval)
    return `To see the plan: tutti show ${id} --plan\nTo approve it: tutti approve ${target}\nTo send it back: tutti approve ${target} --reject --reason "WHY"`;
  const command = `tutti reply ${target}`;
  if (waiting?.until) return `It goes on by itself while a stack is running. To try sooner: ${command} "go on"`;
  return waiting?.reason === "quota" ? `Add credit, then: ${command} "go on"` : `To reply: ${command} "YOUR ANSWER"`;
}

export const howToResume = ({ id }: Run): string =>
  `This run was interrupted: no stack is working on it. To go on: tutti run --resume ${id}`;
