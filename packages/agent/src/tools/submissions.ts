import { Answer, FollowUp, Plan, Question, Report, Verdict } from "@tutti/contract";
import { z } from "zod";
import { isHollow } from "../loop/prose.ts";
import type { FieldHints } from "./schema.ts";
import { checkPatterns, checkScopes } from "./scopes.ts";
import { defineTool, type Submission, type Tool, type ToolOutput } from "./tool.ts";

const submit = (submission: Submission): ToolOutput => ({ kind: "submission", submission });

function hollow(field: string): ToolOutput {
  const reason = `Its reader sees none of your other messages. Write "${field}" out in full, and call again.`;
  return { kind: "refusal", target: "", malformed: true, reason };
}

const EVIDENCE = {
  claim: "",
  source:
    'path:line or path:from-to. For something absent, "search PATTERN in PATH" as you ran it. Or a command that was run, or "task" for the user\'s words',
  quote: "Exact words from the source",
};

export const submitPlan = defineTool({
  name: "submit_plan",
  description:
    "Starts the work, and returns when there is something to judge. Packages run side by side unless one depends on another.",
  input: Plan,
  offers: {
    goal: "The outcome that the user needs",
    deliverables: "",
    constraints: "",
    acceptance: "What the final answer will be judged by",
    unknowns: "",
    assessment: {
      risk: "The cost of a wrong result. low (the default): easily noticed, or the checks would catch it. med: the user will act on it unchecked. high: security, money, law or data loss. Take the highest that applies",
    },
    packages: {
      id: "",
      role: "explorer, specialist or builder. It may have a prefix, as in security-specialist",
      objective: "",
      dependsOn: "Ids of the packages whose reports it needs",
      context: "What you know that would save it time",
      reads:
        "Paths, folders or globs from the root. Nothing else exists for it, even for its commands, so usually leave this out",
      writes:
        "A builder's own paths, folders or globs. Builders run side by side only if these do not overlap. With none, it owns everything",
      excludes: "Paths that it must not see",
      acceptance: "",
      tier: "fast by default. strong only for hard reasoning",
      checkpoint: "Wake me with its report before its dependents start",
      byLead: "Run it on my own model, one such package at a time. It takes no worker, and suits a small edit",
    },
    checks: "Commands that must exit 0 on the merged changes, besides the user's",
    fixesChecks:
      "True if these checks may be failing now because of the fault to be mended. Otherwise one that already fails is only reported",
    changesTests: "Why existing tests or their configuration must be edited, only if the task needs that",
  },
  run(plan, { files }) {
    checkScopes(plan, files.tree);
    return submit({ kind: "plan", plan });
  },
});

const answerTool = (offers: FieldHints): Tool =>
  defineTool({
    name: "submit_answer",
    description: "Hands in the answer. The user sees none of your other messages.",
    input: Answer,
    offers: { answer: "Complete in itself, in Markdown", ...offers },
    run: (answer) => (isHollow(answer.answer) ? hollow("answer") : submit({ kind: "answer", answer })),
  });

export const submitAnswer = answerTool({
  status: "",
  citations: EVIDENCE,
  gaps: "",
  risk: "As in submit_plan. Give it if you made no plan",
});
export const submitShortAnswer = answerTool({});

export const followUp = defineTool({
  name: "follow_up",
  description:
    "Sends a returned package back to its worker with new instructions. A second follow-up must set writes, tier or byLead.",
  input: FollowUp,
  offers: {
    package: "",
    message: "",
    writes: "More paths that the builder may change",
    tier: "Move the worker to a stronger model",
    byLead: "Take it over: it goes on in a fresh context, on my own model",
  },
  run(followUp) {
    checkPatterns(followUp.writes, "writes");
    return submit({ kind: "follow_up", followUp });
  },
});

export const wait = defineTool({
  name: "wait",
  description: "Lets the plan go on as it is. You are woken when there is more to judge.",
  // Some providers refuse a tool with no parameters.
  input: z.object({ reason: z.string().optional() }),
  offers: { reason: "" },
  run: () => submit({ kind: "wait" }),
});

export const askUser = defineTool({
  name: "ask_user",
  description: "Stops the run until the user replies.",
  input: Question,
  offers: { question: "" },
  run: ({ question }) => submit({ kind: "question", question }),
});

const reportTool = (offers: FieldHints): Tool =>
  defineTool({
    name: "submit_report",
    description: "Hands your work to the lead.",
    input: Report,
    offers: {
      status: "complete: the objective is met, with small gaps under risks. partial: a part of it is not",
      result: "What you found or did, in as few words as carry it",
      ...offers,
      risks: "Doubts, and what you did not cover",
      next: "What the lead should do next, if anything",
    },
    run: (report) => (isHollow(report.result) ? hollow("result") : submit({ kind: "report", report })),
  });

export const submitReport = reportTool({ evidence: { ...EVIDENCE, confidence: "Only when it is not high" } });

/** The diff speaks for a builder, so it is asked for neither evidence nor a list of changes. */
export const submitBuildReport = reportTool({ checks: { command: "", passed: "" } });

export const submitVerdict = defineTool({
  name: "submit_verdict",
  description: "Hands in your review.",
  input: Verdict,
  offers: {
    verdict: "",
    findings: {
      severity: "",
      criterion: "The fault, in one sentence",
      evidence: "With path:line if you can",
      correction: "The smallest change that mends it",
    },
    uncertainty: "What you could not check. Leave it out if nothing",
  },
  run: (verdict) => submit({ kind: "verdict", verdict }),
});
