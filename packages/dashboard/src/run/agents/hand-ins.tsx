import type { HandIn } from "@tutti/contract";
import { ArrowRight, ChevronRight, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { each, Notes, Section } from "../../parts/section.tsx";
import { Badge } from "../../parts/status.tsx";
import { counted } from "../../text/figures.ts";
import { Markdown } from "../../text/markdown.tsx";
import { withCode } from "../../text/verbatim.tsx";
import { Claims } from "../answer/claims.tsx";
import { Findings } from "../answer/review.tsx";
import { isBacked, VERDICTS } from "../answer/scores.ts";
import type { Place } from "../place.ts";

const nameOf = ({ report, answer }: HandIn): string => (report ? "Report" : answer ? "Answer" : "Verdict");

/** The last in full, and the earlier ones folded. */
export function HandIns({ place, handIns }: { place: Place; handIns: HandIn[] }): ReactNode {
  const last = handIns.at(-1);
  if (!last) return null;
  return (
    <Section title={nameOf(last)} note={<Own handIn={last} />}>
      <Contents place={place} handIn={last} />
      {each(handIns.slice(0, -1), (handIn, earlier) => {
        const unbacked = handIn.claims.filter((claim) => !isBacked(claim)).length;
        return (
          <details className="earlier">
            <summary>
              <ChevronRight className="chevron" />
              Earlier {nameOf(handIn).toLowerCase()} {handIns.length > 2 && earlier + 1}
              {unbacked > 0 && <Badge tone="bad">{counted(unbacked, "unbacked claim")}</Badge>}
            </summary>
            <Contents place={place} handIn={handIn} />
          </details>
        );
      })}
    </Section>
  );
}

/** The agent's own word on its work. */
function Own({ handIn: { report, answer, verdict } }: { handIn: HandIn }): ReactNode {
  if (verdict) return <Badge tone={VERDICTS[verdict.verdict].tone}>{VERDICTS[verdict.verdict].figure}</Badge>;
  return `It says that its work is ${(report ?? answer)?.status ?? "complete"}`;
}

function Contents({ place, handIn: { report, answer, verdict, claims } }: { place: Place; handIn: HandIn }): ReactNode {
  const text = report?.result ?? answer?.answer ?? verdict?.checked;
  const doubts = report?.risks ?? answer?.gaps ?? (verdict?.uncertainty ? [verdict.uncertainty] : []);
  return (
    <div className="stack tight">
      {text && <Markdown text={text} />}
      <Notes lines={doubts} icon={TriangleAlert} tone="warn" show={withCode} />
      <Notes lines={answer?.next ?? (report?.next ? [report.next] : [])} icon={ArrowRight} tone="quiet" />
      {claims.length > 0 && <Claims place={place} claims={claims} />}
      <Findings findings={verdict?.findings} />
    </div>
  );
}
