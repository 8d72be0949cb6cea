import { Plan, type Policy } from "@tutti/contract";
import type { FieldHints } from "./schema.ts";
import { checkScopes } from "./scopes.ts";
import { defineTool, perRun, type Tool, type Uses } from "./tool.ts";

const WAITS_FOR_WORK =
  "Starts the work, and returns when there is something to judge. Packages run side by side unless one depends on another.";

const RISK =
  "The cost of a wrong result. low (the default): easily noticed, or the checks would catch it. med: the user will act on it unchecked. high: a mistake that no check would catch could breach security, privacy or the law, or lose money or data";

const ROUTING = {
  complexity: "open-ended: the steps cannot be listed in advance",
  evidenceNeed: "current-context: you already have all that it takes",
  decomposability: "Whether its parts can be done side by side, only in order, or not apart",
  dataSensitivity:
    "confidential only if the user says so, or the work is on credentials or personal data. It keeps the run to models marked for that, and ends it if there is none",
};

const RISK_CLASS =
  "trivial: one file, and no change of behaviour. low: a local fix, a rename or notes. elevated: several files, a new one, configuration, shared state or security, and whenever in doubt. elevated+cleanup: that, with so much new logic that it should be tidied afterwards";

const UNITS = {
  mergeOrder: "Builders' changes are merged from the lowest up",
  review:
    "per-unit: it stands alone. integration: it works only with other units. Each gets its own reviewer only if all are per-unit; otherwise they are reviewed together",
};

const PACKAGE = {
  id: "",
  role: "explorer, specialist, builder, or another that you were told of. It may have a prefix, as in security-specialist",
  objective: "",
  dependsOn: "Ids of the packages whose reports it needs",
  context: "What you know that would save it time",
  acceptance: "",
  items:
    "When many things each need the same work. Code shares them out in batches, among all the free workers. Write the objective for one batch",
  tier: "fast by default. strong only for hard reasoning",
};

const ON_FILES = {
  reads:
    "Paths, folders or globs from the root. Nothing else exists for it, even for its commands, so usually leave this out",
  writes:
    "A builder's own paths, folders or globs. Builders run side by side only if these do not overlap. With none, it owns everything",
  excludes: "Paths that it must not see",
  forEach:
    "A glob or folder in place of items, when each of many files must be read or changed. What was read is counted",
};

const GROUP = {
  group:
    "A name such as A or B. Groups run in the order first named, each on the edits of those before. For an earlier report, use dependsOn too",
};

const CHILD = { allowedRoles: "For an orchestrator: the only roles that its packages may have" };

const planFields = ({ schedule, planner, unitReviews }: Policy, { workspace }: Uses) => ({
  hasWorkspace: workspace,
  groups: schedule === "groups",
  routed: planner === "routed",
  unitReviews,
});

function wholePlan(
  { hasWorkspace, groups, routed, unitReviews }: ReturnType<typeof planFields>,
  own: { plan?: FieldHints; package: FieldHints },
): FieldHints {
  return {
    goal: "The outcome that the user needs",
    deliverables: "",
    constraints: "",
    acceptance: "What the final answer will be judged by",
    unknowns: "",
    assessment: { risk: RISK, ...(routed && ROUTING) },
    ...(unitReviews && { riskClass: RISK_CLASS }),
    ...own.plan,
    packages: {
      ...PACKAGE,
      ...(hasWorkspace && ON_FILES),
      ...own.package,
      ...(routed && CHILD),
      ...(groups && GROUP),
      ...(unitReviews && UNITS),
    },
    ...(hasWorkspace && {
      checks: "Commands that must exit 0 on the merged changes, besides the user's",
      fixesChecks:
        "True if your checks may be failing now because of the fault to be mended. Otherwise one that already fails is only reported. The user's always bind",
      changesTests: "Why existing tests or their configuration must be edited, only if the task needs that",
    }),
  };
}

const planTool = (description: string, offers: FieldHints, taken = (plan: Plan): Plan => plan): Tool =>
  defineTool({
    name: "submit_plan",
    description,
    input: Plan,
    offers,
    run(plan, { files }) {
      checkScopes(plan, files.tree);
      return { kind: "submission", submission: { kind: "plan", plan: taken(plan) } };
    },
  });

export const submitPlan = perRun(planFields, (fields) =>
  planTool(
    WAITS_FOR_WORK,
    wholePlan(fields, {
      package: {
        checkpoint: "Wake me with its report before its dependents start",
        byLead: "Run it on my own model, one such package at a time. It takes no worker, and suits a small edit",
      },
    }),
  ),
);

/** An architect's or a planner's. */
export const submitDesign = perRun(planFields, (fields) =>
  planTool(
    "Hands in the plan. Packages run side by side unless one depends on another.",
    wholePlan(fields, {
      plan: {
        design: "The technical plan, in Markdown",
        riskClass: RISK_CLASS,
        openQuestions: "What a person must answer before any work starts. Usually nothing",
      },
      package: {
        decision: "What the lead must decide from its report before its dependents start. Usually nothing",
        byLead: "Run it on the lead's model, one such package at a time. It takes no worker",
      },
    }),
  ),
);

/** A child orchestrator's. What counts as done for the run is not its to say. */
export const submitSubPlan = perRun(planFields, ({ hasWorkspace, groups }) =>
  planTool(
    WAITS_FOR_WORK,
    {
      goal: "Your objective, in one sentence",
      packages: { ...PACKAGE, ...(hasWorkspace && ON_FILES), ...(groups && GROUP) },
    },
    ({ goal, packages }) => ({ goal, packages }),
  ),
);
