import type { Standing } from "@tutti/client";
import type { RunStatus } from "@tutti/contract";
import {
  Ban,
  Check,
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CircleX,
  Hand,
  LoaderCircle,
  type LucideIcon,
} from "lucide-react";
import type { ReactNode } from "react";

/** Green, amber and red are kept for what was or was not verified. */
export type Tone = "good" | "warn" | "bad" | "live" | "quiet";

type State = RunStatus | Standing;

const LOOKS: Record<State, [label: string, Tone, LucideIcon]> = {
  queued: ["Queued", "quiet", CircleDashed],
  running: ["Running", "live", LoaderCircle],
  waiting: ["Waiting", "warn", Hand],
  completed: ["Completed", "good", CircleCheck],
  partial: ["Partial", "warn", CircleAlert],
  failed: ["Failed", "bad", CircleX],
  cancelled: ["Cancelled", "quiet", Ban],
  pending: ["Pending", "quiet", CircleDashed],
  working: ["Working", "live", LoaderCircle],
  resting: ["Done", "quiet", Check],
  accepted: ["Accepted", "good", CircleCheck],
  stuck: ["Not accepted", "bad", CircleX],
};

export const toneOf = (state: State): Tone => LOOKS[state][1];

export function StatusIcon({ state }: { state: State }): ReactNode {
  const [label, tone, Icon] = LOOKS[state];
  return <Icon className={`toned ${tone}`} role="img" aria-label={label} />;
}

export function StatusBadge({ state }: { state: State }): ReactNode {
  const [label, tone, Icon] = LOOKS[state];
  return (
    <Badge tone={tone}>
      <Icon />
      {label}
    </Badge>
  );
}

export function Badge({ tone = "quiet", children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return <span className={`badge ${tone}`}>{children}</span>;
}
