import { hasFailed, isFinal, type Run } from "@tutti/contract";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { Badge, StatusBadge } from "../parts/status.tsx";
import { checksScore, reviewScore } from "../run/answer/scores.ts";
import { elapsedMs, tokensOf } from "../run/spend.tsx";
import { ago, compact, counted, dateTime, dollars, duration } from "../text/figures.ts";

const WAITS = { question: "Has a question", approval: "Needs approval", quota: "Out of budget" };

export function RunRow({ run, now }: { run: Run; now: number }): ReactNode {
  const { id, title, status, usage, createdAt } = run;
  return (
    <tr>
      <td>
        <div className="run-name">
          <StatusBadge state={status} />
          <Link href={`/runs/${id}`}>{title}</Link>
        </div>
      </td>
      <td>
        <div className="badges">
          <Evidence run={run} />
        </div>
      </td>
      <td className="figure wide-only">
        {usage.usd === undefined && tokensOf(usage) > 0 ? `${compact(tokensOf(usage))} tokens` : dollars(usage.usd)}
      </td>
      <td className="figure wide-only">{duration(elapsedMs(run, now))}</td>
      <td className="figure muted wide-only" title={dateTime(createdAt)}>
        {ago(createdAt, now)}
      </td>
    </tr>
  );
}

function Evidence({ run: { result, waiting, packages, status, error } }: { run: Run }): ReactNode {
  if (waiting) return <span className="muted">{WAITS[waiting.reason]}</span>;
  if (!result) {
    const accepted = packages.filter((pkg) => pkg.status === "accepted").length;
    const progress = packages.length > 0 ? `${accepted} of ${counted(packages.length, "package")} in` : "";
    return <span className="muted clipped">{isFinal(status) ? (error?.message ?? "No result") : progress}</span>;
  }
  const backed = result.citations.filter((citation) => !hasFailed(citation)).length;
  const [checks, review] = [checksScore(result), reviewScore(result)];
  return (
    <>
      <Badge tone={backed > 0 ? "good" : "quiet"}>
        {backed > 0 ? counted(backed, "backed claim") : "No citations"}
      </Badge>
      {result.checks.length > 0 && <Badge tone={checks.tone}>{checks.figure} checks</Badge>}
      {result.verdict && <Badge tone={review.tone}>Review {review.figure.toLowerCase()}</Badge>}
      {result.gaps.length > 0 && <Badge tone="warn">{counted(result.gaps.length, "gap")}</Badge>}
    </>
  );
}
