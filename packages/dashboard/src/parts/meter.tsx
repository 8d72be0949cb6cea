import type { ReactNode } from "react";

type Props = { label: string; used: number; cap: number | undefined; show(amount: number): string };

/** An amount against its cap. */
export function Meter({ label, used, cap, show }: Props): ReactNode {
  const share = cap === undefined ? 0 : cap === 0 ? Number(used > 0) : Math.min(1, used / cap);
  return (
    <div className="meter">
      <span>{label}</span>
      <span className="figure">
        <b>{show(used)}</b> <span className="muted">{cap === undefined ? "no cap" : `of ${show(cap)}`}</span>
      </span>
      <span className={`track ${share >= 0.9 ? "warn" : "live"}`}>
        {share > 0 && <i style={{ width: `${share * 100}%` }} />}
      </span>
    </div>
  );
}
