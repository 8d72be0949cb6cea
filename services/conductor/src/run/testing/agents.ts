// What agents might hand in: mostly sensible, often not.

const IDS = ["a", "b", "c", "d", "e", "f", "lead", "g:h"];

const WRITES = [undefined, ["src"], ["src/a.ts"], ["src/b.ts"], ["docs/**"]];

function randomAssessment(die) {
  const risk = die.pick([undefined, "low", "low", "med", "high"]);
  if (die.chance(10)) return { risk };
  return {
    risk,
    complexity: die.pick(["single-step", "multi-step", "open-ended", "open-ended", "open-ended"]),
    evidenceNeed: die.pick(["tool-retrieval", "multi-source"]),
    decomposability: die.pick(["independent", "independent", "independent", "sequential"]),
    dataSensitivity: die.pick([undefined, "confidential"]),
  };
}

const ROLES = ["explorer", "specialist", "Api-Explorer", "builder", "builder"];

export function randomPlan(die, { mayNest = false } = {}) {
  const ids = IDS.filter(() => die.chance(35));
  if (ids.length === 0) ids.push(die.pick(IDS));
  const packages = ids.map((id, place) => ({
    id,
    role: die.chance(2) ? "wizard" : mayNest && die.chance(30) ? "orchestrator" : die.pick(ROLES),
    objective: `${id} ${die.below(2)}`,
    dependsOn: [...ids.slice(0, place).filter(() => die.chance(35)), ...(die.chance(3) ? [die.pick(IDS)] : [])],
    tier: die.chance(10) ? "strong" : undefined,
    group: die.chance(3) ? die.pick(["one", "two"]) : undefined,
    mergeOrder: die.chance(20) ? die.below(3) : undefined,
    review: die.chance(85) ? "per-unit" : undefined,
    checkpoint: die.chance(10),
    byLead: die.chance(15),
    forEach: die.chance(12) ? "src" : undefined,
  }));
  for (const pkg of packages) if (pkg.role === "builder") pkg.writes = die.pick(WRITES);
  const checks = die.chance(30) ? [die.pick(["lint", "test"])] : undefined;
  const terms = { checks, fixesChecks: die.chance(30), changesTests: die.chance(5) ? "they are wrong" : undefined };
  const riskClass = die.pick([undefined, "trivial", "low", "elevated", "elevated+cleanup", "elevated+cleanup"]);
  const openQuestions = die.chance(5) ? ["which?"] : undefined;
  return { ...terms, goal: "goal", assessment: randomAssessment(die), riskClass, openQuestions, packages };
}

function errandOutcome(die, { task, commands, withOriginals }) {
  if (die.chance(1)) return { kind: "stopped", reason: "crashed", detail: "" };
  if (task === "split") {
    const batches = Array.from({ length: die.below(6) }, (_, place) => ({
      items: [`src/${place}.ts`],
      areFiles: true,
    }));
    return {
      kind: "split",
      batches,
      unreadable: die.chance(5) ? ["src/logo.png"] : [],
      writesElsewhere: die.chance(30),
    };
  }
  if (task === "merge") {
    const conflicts = die.chance(10) ? [{ path: "src/a.ts", between: ["a", "b"] }] : [];
    return { kind: "merge", files: [{ path: "src/a.ts" }], conflicts, originals: die.chance(20) ? [{}] : [] };
  }
  const run = (command) => ({ command, passed: die.chance(70), output: "", cannotStart: die.chance(2) || undefined });
  const runs = commands.map(run);
  return {
    kind: "checks",
    runs,
    withoutNewTests: [],
    withOriginals: withOriginals ? runs.filter(({ passed }) => passed).map(({ command }) => run(command)) : [],
  };
}

export function randomOutcome(die, assignment, options) {
  const { role, planned } = assignment;
  if (role === "checks") return errandOutcome(die, assignment);
  if (die.chance(2)) return { kind: "paused", message: "out of credit" };
  if (die.chance(2)) {
    const calls = [1, 2].map((place) => ({
      approval: `${assignment.agent}-${assignment.number}-${place}`,
      tool: "send",
    }));
    return { kind: "approvals", calls };
  }
  if (die.chance(7))
    return { kind: "stopped", reason: die.pick(["loop", "turns", "cap", "empty", "model"]), detail: "" };
  const unbacked = die.chance(15) ? [{ claim: "claim", reason: "never shown" }] : [];

  if (role === "verifier") {
    const findings = die.chance(35)
      ? [{ severity: die.pick(["major", "note"]), criterion: "c", evidence: `${die.below(4)}` }]
      : [];
    return {
      kind: "verdict",
      verdict: { verdict: die.chance(15) ? "fail" : "pass", findings },
      unbacked,
      filesRead: 0,
    };
  }
  if (role === "architect" || role === "planner")
    return die.chance(5) ? { kind: "question", question: "which?" } : { kind: "plan", plan: randomPlan(die) };
  if (role === "orchestrator" && die.chance(assignment.number === 1 ? 85 : 25)) {
    const plan = randomPlan(die, options);
    for (const pkg of plan.packages) pkg.objective += ` for ${assignment.agent}`;
    return { kind: "plan", plan };
  }
  if (role !== "lead") {
    const status = die.chance(80) ? "complete" : die.pick(["partial", "blocked"]);
    return {
      kind: "report",
      report: { status, result: "result".repeat(die.below(60)) },
      coverage: assignment.package.mustRead && {
        partly: [],
        unread: die.chance(10) ? assignment.package.mustRead : [],
      },
      citations: die.chance(40) ? [{ source: "a.ts", quote: `${die.below(5)}` }] : [],
      unbacked,
      edits: role === "builder" ? [{}] : undefined,
    };
  }
  if (die.chance(planned ? 15 : 85)) return { kind: "plan", plan: randomPlan(die, options) };
  if (die.chance(20)) {
    const request = {
      package: die.pick(IDS),
      message: "again",
      tier: die.pick([undefined, "strong"]),
      byLead: die.chance(30),
    };
    if (die.chance(20)) request.writes = die.pick(WRITES);
    return { kind: "follow_ups", followUps: die.chance(20) ? [request, request] : [request] };
  }
  if (die.chance(20)) return { kind: "wait" };
  if (die.chance(5)) return { kind: "question", question: "which?" };
  const answer = { answer: "answer", status: die.chance(10) ? "partial" : undefined };
  return { kind: "answer", answer, citations: [], unbacked, usedTools: die.chance(50) };
}
