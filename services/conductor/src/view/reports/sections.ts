import { blocksAcceptance, type EventData, type Finding, type Run } from "@tutti/contract";
import { clip } from "@tutti/shared/protocol";
import { groupsOf } from "../../run/plans/graph.ts";
import { type Dossier, dataOf, type Item, plannedIn } from "./dossier.ts";
import { bullets, section, table } from "./markdown.ts";

export const clipped = (text: string): string => clip(text, 300);

/** The answer, or why there is none. */
export const answerOrWhyNot = ({ result, error, waiting, status }: Run): string =>
  result?.answer ?? error?.message ?? waiting?.message ?? `The run is ${status}.`;

const describeFinding = ({ severity, criterion, evidence }: Finding): string =>
  `${severity}: ${criterion}: ${evidence}`;

/** What a reader should not take on trust. */
export const risksOf = ({ result }: Run): string[] =>
  result ? [...result.gaps, ...result.warnings, ...result.verification.notChecked] : [];

function doneBy({ byPeer, byLead, agent }: Item): string {
  if (byPeer) return "peer command";
  return byLead ? "bounded pass" : agent ? "agent" : "nobody yet";
}

const subjectOf = (review: Pick<EventData["review.started"], "of" | "package">): string =>
  review.of === "unit" ? `unit ${review.package}` : review.of === "design" ? "the design" : "the whole result";

export function roleCoverage(dossier: Dossier): string {
  const covered = new Map<string, { role: string; by: string; work: Set<string> }>();
  const add = (role: string, by: string, work: string): void => {
    const key = `${role}\n${by}`;
    const row = covered.get(key) ?? { role, by, work: new Set() };
    row.work.add(work);
    covered.set(key, row);
  };
  for (const item of dossier.items) add(item.spec.role, doneBy(item), item.spec.id);
  for (const review of dataOf(dossier, "review.started")) {
    add(`${review.lens} review`, dossier.passesOnly ? "bounded pass" : "agent", subjectOf(review));
  }
  const rows = [...covered.values()].map(({ role, by, work }) => [role, by, [...work].join(", ")]);
  return section("Role coverage", table(["Role", "Done by", "Work"], rows));
}

export function fallbacks(dossier: Dossier): string {
  const lines = [
    ...(dossier.passesOnly ? ["The caps allow no agent, so every role is a bounded pass."] : []),
    ...dataOf(dossier, "package.overflowed").map(
      ({ package: id, to }) =>
        `${id} was past the seats, and went to ${to === "peer" ? "the peer command: its claims have no receipts" : "a bounded pass"}.`,
    ),
    ...dataOf(dossier, "role.missing").map(
      ({ role, agent, package: id, doneByConductor }) =>
        `No process served the role ${role}, so ${doneByConductor ? `the conductor did ${id ?? agent}` : `${id ?? agent} waited`}.`,
    ),
    ...dataOf(dossier, "package.escalated").map(({ package: id, model }) => `${id} was escalated to ${model}.`),
  ];
  return section("Fallbacks", bullets(lines));
}

export function memoryLine(dossier: Dossier): string {
  const loads = dataOf(dossier, "memory.loaded");
  const notes = new Set(loads.flatMap(({ notes }) => notes));
  return bullets([loads.length > 0 ? `memory hints: ${[...notes].join(", ") || "none"}` : "No memory was loaded."]);
}

export function dispatchTable({ items }: Dossier): string {
  const rows = items.map((item) => [
    item.spec.id,
    item.spec.role,
    doneBy(item),
    item.spec.dependsOn?.join(", ") ?? "",
    item.spec.writes?.join(", ") ?? "",
    item.inPlan ? item.status : `${item.status}, no longer in the plan`,
    clipped(item.detail ?? item.report?.result ?? ""),
  ]);
  return section("Dispatch table", table(["Package", "Role", "Done by", "After", "Writes", "Status", "Return"], rows));
}

export function reviews(dossier: Dossier): string {
  const rows = dataOf(dossier, "verdict.returned").map((review) => [
    subjectOf(review),
    review.lens,
    review.verdict,
    `${review.findings.filter(blocksAcceptance).length} of ${review.findings.length}`,
  ]);
  return table(["Of", "Reviewer", "Verdict", "Blocking findings"], rows);
}

/** The lead names a finding in its own words, so one that it rejected is known by either holding the other's. */
export function findings(dossier: Dossier): string {
  const isRejected = (finding: Finding): boolean =>
    dossier.rejected.some((rejection) => {
      const words = rejection.finding.toLowerCase();
      return words.includes(finding.criterion.toLowerCase()) || describeFinding(finding).toLowerCase().includes(words);
    });
  const verdicts = dataOf(dossier, "verdict.returned");
  const reviewOf = (verdict: EventData["verdict.returned"]): string => `${verdict.lens}, of ${subjectOf(verdict)}`;
  const latest = new Map(verdicts.map((verdict) => [reviewOf(verdict), verdict]));
  const accepted = verdicts.flatMap((verdict) => {
    const standing = latest.get(reviewOf(verdict)) === verdict ? "stands" : "reviewed again since";
    return verdict.findings
      .filter((finding) => !isRejected(finding))
      .map((finding) => `${describeFinding(finding)} (${reviewOf(verdict)}; ${standing})`);
  });
  return [
    section("Findings accepted", bullets(accepted)),
    section("Findings rejected", bullets(dossier.rejected.map(({ finding, why }) => `${finding}: ${why}`))),
  ].join("\n\n");
}

export function decisions({ events }: Dossier): string {
  const lines = events.flatMap(({ type, data }) => {
    switch (type) {
      case "plan.accepted":
        return `Planned ${data.packages.map(({ id }) => id).join(", ")} at ${data.tier}: ${clipped(data.goal)}`;
      case "plan.rejected":
        return `A plan was refused: ${clipped(data.reasons.join(" "))}`;
      case "package.followed_up":
        return `Sent ${data.package} back: ${clipped(data.message)}`;
      case "package.cancelled":
        return `Cancelled ${data.package}: ${data.reason}`;
      case "repair.started":
        return `Started repair ${data.repair}.`;
      case "run.waiting":
        return `Waited for a person (${data.reason}): ${clipped(data.message)}`;
      case "run.message":
        return `A person wrote: ${clipped(data.text)}`;
      case "run.closing":
        return `Stopped starting work: ${data.reason}`;
      default:
        return [];
    }
  });
  return section("Decisions", bullets(lines));
}

const TREES = { untouched: "the untouched files", merged: "the merged files", originals: "the original tests" };

export function commands({ events }: Dossier): string {
  const rows = events.flatMap(({ type, data }) => {
    if (type === "tool.finished") return [[data.target, data.package ?? data.agent, data.ok ? "ran" : "refused"]];
    if (type !== "check.finished") return [];
    return [[data.command, `the service, on ${TREES[data.tree]}`, data.passed ? "passed" : "failed"]];
  });
  return section("Commands", table(["Command", "Run by", "Result"], rows));
}

/** Each phase holds the packages whose inputs are all in earlier ones, whatever groups the plan names. */
export function phases(dossier: Dossier): string {
  const specs = plannedIn(dossier).map(({ spec }) => ({ ...spec, group: undefined }));
  const roles = new Map(specs.map(({ id, role }) => [id, role]));
  const lines = groupsOf(specs).map((ids, index) => {
    const work = ids.map((id) => `${id} (${roles.get(id)})`).join(", ");
    return `Phase ${index + 1} (${ids.length > 1 ? "parallel" : "sequential"}): ${work}`;
  });
  return section("Phases", bullets(lines));
}
