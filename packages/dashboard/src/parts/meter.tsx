import type { ReactNode } from "react";

type Props = { label: string; used: number; cap: number | undefined; show(amount: number): string };

/** An amount against its cap. */
export function Meter({ label, used, cap, show }: Props): ReactNode {
  const share = cap ? Math.min(1, used / cap) : Number(used > 0);
  return (
    <div className="meter">
      <span>{label}</span>
      <span className="figure">
        <b>{show(used)}</b> <span className="muted">{cap === undefined ? "no cap" : `of ${show(cap)}`}</span>
      </span>
      {cap !== undefined && (
        <span className={`track ${share >= 0.9 ? "warn" : "live"}`}>
          {share > 0 && <i style={{ width: `${share * 100}%` }} />}
        </span>
      )}
    </div>
  );
}
