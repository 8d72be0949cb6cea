import type { Member } from "@tutti/client";
import type { ReactNode } from "react";
import { StatusIcon } from "../../parts/status.tsx";

const INDENT = 14;

export function MemberName({
  member: { standing, name, role },
  depth = 0,
}: {
  member: Member;
  depth?: number;
}): ReactNode {
  return (
    <span className="member-name" style={{ paddingLeft: depth * INDENT }} title={name}>
      <StatusIcon state={standing} />
      <b className="clipped">{name}</b>
      {role !== name && <span className="muted clipped">{role}</span>}
    </span>
  );
}
