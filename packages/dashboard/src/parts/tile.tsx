import type { ReactNode } from "react";
import type { Tone } from "./status.tsx";

export type Score = { figure: string; note: string; tone?: Tone };

export function Tile({
  label,
  figure,
  note,
  tone,
  children,
}: Score & { label: string; children?: ReactNode }): ReactNode {
  return (
    <div className="tile">
      <span className="label">{label}</span>
      <b className={tone && `toned ${tone}`}>{figure}</b>
      <span className="muted">{note}</span>
      {children}
    </div>
  );
}
