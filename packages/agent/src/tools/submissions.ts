import { Answer, FollowUp, Plan, Question, Report, Verdict } from "@tutti/contract";
import { z } from "zod";
import { isHollow } from "../loop/prose.ts";
import { checkScopes } from "./file-view.ts";
import { defineTool, type Submission, type ToolOutput } from "./tool.ts";

const submit = (submission: Submission): ToolOutput => ({ kind: "submission", submission });

function hollow(field: string): ToolOutput {
  const reason = `Its reader sees none of your other messages. Write "${field}" out in full, and call again.`;
  return { kind: "refusal", target: "", malformed: true, reason };
}

const EVIDENCE = {
  claim: "",
  source:
    'path:line or path:from-to. For something absent, "search PATTERN in PATH" as you ran it. For the user\'s words, "task"',
  quote: "Exact words from the source",
};

export const submitPlan = defineTool({
  name: "submit_plan",
  description: "Starts the work. Packages run side by side unless one depends on another.",
  input: Plan,
  offers: {
    goal: "The outcome that the user needs",
    deliverables: "",
    constraints: "",
    acceptance: "What the final answer will be judged by",
    unknowns: "",
    assessment: {
      risk: "The cost of a wrong answer. low: easily noticed. med: the user will act on it, so it gets an independent review. high: security, money, law or data loss, so the review is adversarial",
    },
    packages: {
      id: "",
      role: "explorer or specialist. It may have a prefix, as in security-specialist",
      objective: "",
      dependsOn: "Ids of the packages whose reports it needs",
      context: "What you know that would save it time",
      reads: "Paths, folders or globs from the root. It can see nothing else, so leave this out if unsure",
      excludes: "Paths that it must not see",
      acceptance: "",
      tier: "strong only for hard reasoning",
      checkpoint: "Wake me with its report before its dependents start",
      byLead: "Run it on my own model, one such package at a time. It takes no worker",
    },
  },
  run(plan, { files }) {
    checkScopes(plan, files.workspace);
    return submit({ kind: "plan", plan });
  },
});

export const submitAnswer = defineTool({
  name: "submit_answer",
  description: "Hands in the answer. The user sees only this.",
  input: Answer,
  offers: {
    answer: "Complete in itself, in Markdown",
    status: "",
    citations: EVIDENCE,
    gaps: "",
    risk: "As in submit_plan. Give it if you made no plan",
  },
  run: (answer) => (isHollow(answer.answer) ? hollow("answer") : submit({ kind: "answer", answer })),
});

export const followUp = defineTool({
  name: "follow_up",
  description: "Sends a package that has come back to its worker again, once. After that, set tier or byLead.",
  input: FollowUp,
  offers: {
    package: "",
    message: "",
    tier: "Move the worker to a stronger model",
    byLead: "Take it over: it starts afresh on my own model",
  },
  run: (followUp) => submit({ kind: "follow_up", followUp }),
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

export const submitReport = defineTool({
  name: "submit_report",
  description: "Hands your work to the lead.",
  input: Report,
  offers: {
    status: "complete: the objective is answered, with small gaps under risks. partial: a part of it is not",
    result: "Your findings, in as few words as carry them",
    evidence: { ...EVIDENCE, confidence: "Only when it is not high" },
    risks: "Doubts, and what you did not cover",
    next: "What the lead should do next, if anything",
  },
  run: (report) => (isHollow(report.result) ? hollow("result") : submit({ kind: "report", report })),
});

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
