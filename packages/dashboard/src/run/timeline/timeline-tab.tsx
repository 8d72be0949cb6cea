import { busyMs } from "@tutti/client";
import { isFinal } from "@tutti/contract";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { each } from "../../parts/section.tsx";
import { useNow } from "../../parts/use-now.ts";
import { VirtualList } from "../../parts/virtual-list.tsx";
import { compact, dollars, duration } from "../../text/figures.ts";
import { MemberName } from "../agents/member-name.tsx";
import { linkToMember, type Scene } from "../place.ts";
import { elapsedMs } from "../spend.tsx";
import { criticalPath } from "./critical-path.ts";

const ROW_HEIGHT = 34;
const TICKS = [0, 0.25, 0.5, 0.75];

export function TimelineTab({ place, run, story: { team } }: Scene): ReactNode {
  const [onlyCritical, setOnlyCritical] = useState(false);
  const startedAt = Date.parse(run.createdAt);
  const length = Math.max(1, elapsedMs(run, useNow(!isFinal(run.status) && 500)));
  const now = startedAt + length;
  const path = criticalPath(team.members.values(), now);
  const pathMs = [...path].reduce((sum, { from, to = now }) => sum + to - from, 0);
  const rows = team.outline().filter(({ member }) => !onlyCritical || member.spans.some((span) => path.has(span)));
  const percent = (ms: number): string => `${(100 * Math.min(ms, length)) / length}%`;
  return (
    <>
      <div className="toolbar">
        <p className="legend">
          <span>
            <i className="bar critical" /> Critical path, {duration(pathMs)} of {duration(length)}
          </span>
          <span>
            <i className="bar" /> Work alongside it
          </span>
        </p>
        <label className="choice">
          <input type="checkbox" checked={onlyCritical} onChange={() => setOnlyCritical(!onlyCritical)} />
          Only the critical path
        </label>
      </div>
      <div className="card pane timeline">
        <div className="row heading" aria-hidden="true">
          <span>Agent</span>
          <span className="ticks">
            {TICKS.map((share) => (
              <span key={share}>{duration(share * length)}</span>
            ))}
          </span>
          <span className="figure">Time</span>
          <span className="figure wide-only">Tokens</span>
          <span className="figure wide-only">Cost</span>
        </div>
        <VirtualList label="Timeline" items={rows} rowHeight={ROW_HEIGHT}>
          {({ member, depth }) => (
            <Link href={linkToMember(place, member)} className="row">
              <MemberName member={member} depth={depth} />
              <span className="lane">
                {each(member.spans, (span) => (
                  <i
                    className={path.has(span) ? "bar critical" : "bar"}
                    style={{ left: percent(span.from - startedAt), width: percent((span.to ?? now) - span.from) }}
                  />
                ))}
                {member.spans.some((span) => path.has(span)) && <span className="unseen">on the critical path</span>}
              </span>
              <span className="figure">{member.spans.length > 0 && duration(busyMs(member, now))}</span>
              <span className="figure muted wide-only">{member.calls > 0 && compact(member.tokens)}</span>
              <span className="figure muted wide-only">{member.calls > 0 && dollars(member.usd)}</span>
            </Link>
          )}
        </VirtualList>
      </div>
    </>
  );
}
