import type { Event, EventData, EventType, UnbackedClaim } from "@tutti/contract";
import { briefly, counted } from "./wording.ts";

const unbacked = (claims: UnbackedClaim[]): string =>
  `${counted(claims.length, "unbacked claim")}: ${claims.map(({ claim, reason }) => `${claim} (${reason})`).join("; ")}`;

const who = (data: { agent: string; package?: string }): string => data.package ?? data.agent;

const review = ({ lens, of, package: unit }: EventData["review.started" | "verdict.returned"]): string =>
  `${lens && lens !== "verifier" ? `${lens} ` : ""}review${of === "design" ? " of the design" : unit ? ` of ${unit}` : ""}`;

const CHECKED_ON = { untouched: "before any change", merged: "with the changes", originals: "with the original tests" };

/** Null for what a summary, a question or a figure says better. */
const LINES: { [Type in EventType]: ((data: EventData[Type]) => string) | null } = {
  "run.created": ({ title }) => `task: ${title}`,
  "run.waiting": null,
  "run.resumed": () => "going on",
  "run.message": ({ text }) => `message: ${text}`,
  "run.closing": ({ reason }) => `closing early: ${reason}`,
  "run.finished": null,
  "plan.accepted": ({ packages, tier }) =>
    `plan: ${briefly(packages.map(({ id, role }) => `${id} (${role})`))}; verification ${tier}`,
  "plan.proposed": ({ by, packages }) => `${by}: proposed ${counted(packages, "package")}`,
  "memory.loaded": ({ notes }) => `memory hints: ${notes.length > 0 ? briefly(notes) : "none"}`,
  "package.overflowed": (data) =>
    `${data.package}: past the seats, so it ${data.to === "peer" ? "goes to the peer" : "is a pass"}`,
  "role.missing": (data) =>
    `${who(data)}: no live process serves ${data.role}, so ${data.doneByConductor ? "the conductor does it" : "it waits"}`,
  "injection.suspected": (data) => `${who(data)}: suspected prompt injection in ${data.source}`,
  progress: null,
  "plan.rejected": ({ reasons }) => `plan refused: ${reasons.join("; ")}`,
  "package.started": (data) => `${data.package}: started by ${data.byLead ? "the lead" : data.role} on ${data.model}`,
  "package.reported": (data) => `${data.package}: reported ${data.status}: ${data.summary}`,
  "package.challenged": (data) => `${data.package}: challenged on ${unbacked(data.claims)}`,
  "package.followed_up": (data) => `${data.package}: follow-up: ${data.message}`,
  "package.escalated": (data) => `${data.package}: escalated to ${data.model}`,
  "package.stuck": (data) => `${data.package}: stuck (${data.reason}): ${data.detail}`,
  "package.accepted": (data) => `${data.package}: accepted`,
  "package.cancelled": (data) => `${data.package}: cancelled: ${data.reason}`,
  "lead.refused": ({ reasons }) => `lead: move refused: ${reasons.join("; ")}`,
  "answer.drafted": ({ citations }) => `answer: drafted with ${counted(citations, "citation")}`,
  "answer.challenged": ({ claims }) => `answer: challenged on ${unbacked(claims)}`,
  "check.finished": ({ command, tree, passed, seconds }) =>
    `check: ${passed ? "passed" : "failed"} ${CHECKED_ON[tree]} in ${seconds.toFixed(1)} s: ${command}`,
  "changes.merged": ({ packages, files }) => `changes: ${counted(files, "file")} from ${briefly(packages)}`,
  "changes.conflicted": ({ conflicts }) =>
    `changes: conflict in ${briefly(conflicts.map(({ path, between }) => `${path} (${between.join(" and ")})`))}`,
  "review.started": (data) =>
    `${review(data)}: started${data.of === "design" ? "" : ` at ${data.tier}`} on ${data.model}`,
  "verdict.challenged": ({ claims }) => `review: challenged on ${unbacked(claims)}`,
  "verdict.returned": (data) => `${review(data)}: ${data.verdict}, ${counted(data.findings.length, "finding")}`,
  "repair.started": ({ repair }) => `repair ${repair}: started`,
  "agent.recovered": (data) => `${who(data)}: taken over from a process that stopped`,
  "agent.started": null,
  "agent.finished": null,
  "model.finished": null,
  "model.retrying": (data) =>
    `${who(data)}: retrying ${data.model} in ${(data.waitMs / 1000).toFixed(1)} s: ${data.message}`,
  "model.switched": ({ agent, to }) => `${agent} falls back to ${to}`,
  "call.decided": ({ tool, approved }) => `${tool} was ${approved ? "approved" : "rejected"}`,
  "package.split": ({ package: id, items, batches, workers }) =>
    `${id}: ${counted(items, "item")} in ${batches} ${batches === 1 ? "batch" : "batches"}, ${workers} at a time`,
  "context.compacted": null,
  "tool.finished": (data) => `${who(data)}: ${data.tool} ${data.target}${data.ok ? "" : " (failed)"}`,
};

/** An event in words, which must be shown as text. A newer conductor's unknown events have none. */
export function describeEvent({ type, data }: Event): string | undefined {
  const describe = LINES[type] as ((data: Event["data"]) => string) | null | undefined;
  return describe?.(data);
}
