import { isFromWeb, type Lens, type Policy } from "@tutti/contract";
import type { Assignment, Charter, NamedRole, Role } from "@tutti/shared/protocol";
import { defused } from "../brief/frame.ts";
import { scoutingRules } from "../brief/research.ts";
import type { Entry } from "../loop/journal.ts";
import { listFiles } from "../tools/list-files.ts";
import { submitDesign, submitPlan, submitSubPlan } from "../tools/plan-tools.ts";
import { readFile } from "../tools/read-file.ts";
import { runCommand } from "../tools/run-command.ts";
import { search } from "../tools/search.ts";
import {
  askUser,
  followUp,
  submitAnswer,
  submitBuildReport,
  submitReport,
  submitScoutReport,
  submitVerdict,
  wait,
} from "../tools/submissions.ts";
import type { Tool, Uses } from "../tools/tool.ts";
import { editFile, writeFile } from "../tools/write-tools.ts";
import { fetchUrl } from "../web/fetch-url.ts";
import { asksForResearch, maySearch } from "../web/reach.ts";
import { webSearch } from "../web/web-search.ts";
import architect from "./architect.md";
import builder from "./builder.md";
import data from "./data.md";
import evidence from "./evidence.md";
import explorer from "./explorer.md";
import lead from "./lead.md";
import code from "./lenses/code.md";
import correctness from "./lenses/correctness.md";
import performance from "./lenses/performance.md";
import reflector from "./lenses/reflector.md";
import security from "./lenses/security.md";
import skeptic from "./lenses/skeptic.md";
import spec from "./lenses/spec.md";
import named from "./named.md";
import orchestrator from "./orchestrator.md";
import planner from "./planner.md";
import scout from "./scout.md";
import specialist from "./specialist.md";
import verifier from "./verifier.md";

/** The tools that end an assignment. The first is the one to remind the agent of. */
type Submissions = [Tool, ...Tool[]];

type RoleDefinition = {
  prompt: string;
  cites?: true;
  /** What it can do in a workspace or, if it is `onWeb`, there. No role has both. */
  tools: Tool[];
  onWeb?: true;
  submissions(policy: Policy, uses: Uses): Submissions;
};

const READING = [readFile, listFiles, search];
const WRITING = [editFile, writeFile];

const designing = (policy: Policy, uses: Uses): Submissions => [submitDesign(policy, uses), askUser];
const reporting = (policy: Policy, uses: Uses): Submissions => [submitReport(policy, uses)];

const ROLES: Record<Role, RoleDefinition> = {
  lead: {
    prompt: lead,
    cites: true,
    tools: READING,
    submissions: (policy, uses) => [
      submitAnswer(policy, uses),
      submitPlan(policy, uses),
      followUp(policy, uses),
      wait,
      askUser,
    ],
  },
  architect: { prompt: architect, tools: READING, submissions: designing },
  planner: { prompt: planner, tools: READING, submissions: designing },
  orchestrator: {
    prompt: orchestrator,
    cites: true,
    tools: READING,
    submissions: (policy, uses) => [submitReport(policy, uses), submitSubPlan(policy, uses)],
  },
  explorer: { prompt: explorer, cites: true, tools: [...READING, runCommand], submissions: reporting },
  specialist: { prompt: specialist, cites: true, tools: READING, submissions: reporting },
  builder: { prompt: builder, tools: [...READING, ...WRITING, runCommand], submissions: () => [submitBuildReport] },
  scout: {
    prompt: scout,
    cites: true,
    tools: [webSearch, fetchUrl],
    onWeb: true,
    submissions: () => [submitScoutReport],
  },
  verifier: {
    prompt: verifier,
    tools: [...READING, runCommand],
    submissions: (policy, uses) => [submitVerdict(policy, uses)],
  },
};

/** What each reviewer is told on top of the verifier's prompt. */
const LENSES: Record<Lens, string> = {
  verifier: "",
  skeptic,
  spec,
  code,
  reflector,
  correctness,
  security,
  performance,
};

/** A role as one agent plays it: under its run's policy, through its lens, and narrowed by its named role. */
export type Persona = {
  prompt: string;
  readsFiles: boolean;
  writesFiles: boolean;
  /** The name of the tool that hands its work in. */
  submit: string;
  /** The one list of what it is offered and of what it may call. */
  tools(has: { workspace: boolean; attachments: boolean }): Tool[];
};

export function personaOf(
  { role, lens, confidential }: Pick<Assignment, "role" | "lens" | "confidential">,
  charter: Charter,
  journal: readonly Entry[],
  narrowing?: Pick<NamedRole, "prompt" | "tools">,
): Persona {
  const base = ROLES[role];
  // The journal grows after this is called, so the tools are chosen when they are asked for.
  const submissions = (): Submissions => base.submissions(charter.policy, usesOf(role, charter, journal));
  const searches = maySearch(charter, { confidential });
  const keeps = (tool: Tool): boolean =>
    (narrowing?.tools?.includes(tool.spec.name) ?? true) &&
    !(lens === "reflector" && tool === runCommand) &&
    (searches || tool !== webSearch);
  const kept = base.tools.filter(keeps);
  // The rules on evidence and data come last, so that a named role's words are never the last word.
  const rules = base.onWeb && scoutingRules(charter, { confidential });
  const parts = [base.prompt, rules, lens && LENSES[lens], namedPrompt(narrowing), base.cites && evidence, data];
  return {
    prompt: parts.flatMap((part) => part?.trim() || []).join("\n\n"),
    readsFiles: !base.onWeb,
    writesFiles: WRITING.some((tool) => kept.includes(tool)),
    submit: submissions()[0].spec.name,
    tools({ workspace, attachments }) {
      if (workspace && !base.onWeb) return [...kept, ...submissions()];
      const reading = attachments && (base.onWeb || keeps(readFile)) ? [readFile] : [];
      return [...(base.onWeb ? kept : []), ...reading, ...submissions()];
    },
  };
}

function usesOf(role: Role, charter: Charter, journal: readonly Entry[]): Uses {
  const heardScout = journal.some((entry) => entry.kind === "told" && entry.citations?.some(isFromWeb));
  return {
    workspace: charter.snapshot !== undefined,
    output: charter.outputSchema !== undefined,
    research: heardScout || (role === "lead" && asksForResearch(charter)),
  };
}

function namedPrompt(role: Pick<NamedRole, "prompt"> | undefined): string | undefined {
  const words = role?.prompt?.trim();
  return words && `<tutti-role>\n${defused(words)}\n</tutti-role>\n\n${named}`;
}

export const onlyPlans = (role: Role): boolean => role === "architect" || role === "planner";

/** The tools that a named role can give up. Those that end an assignment always stay. */
export const workingToolsOf = (role: Role): string[] => ROLES[role].tools.map(({ spec }) => spec.name);
