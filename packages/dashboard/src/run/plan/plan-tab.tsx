import "@xyflow/react/dist/style.css";
import { agentKey, busyMs, type Member } from "@tutti/client";
import {
  Background,
  Controls,
  Handle,
  type Node,
  type NodeProps,
  Position,
  ReactFlow,
  useReactFlow,
} from "@xyflow/react";
import { Workflow } from "lucide-react";
import { type ReactNode, useEffect, useMemo } from "react";
import { Link } from "wouter";
import { Empty } from "../../parts/states.tsx";
import { toneOf } from "../../parts/status.tsx";
import { useNow } from "../../parts/use-now.ts";
import { Signal, useSignal } from "../../session/signal.ts";
import { compact, duration } from "../../text/figures.ts";
import { MemberName } from "../agents/member-name.tsx";
import { isPackage, linkToMember, type Scene } from "../place.ts";
import { type Arrow, arrowsOf, NODE, positionsOf } from "./layout.ts";

type Card = Node<{ member: Member; href: string; figures: string; isUpright: boolean }, "member">;

const NODE_TYPES = { member: MemberCard };
const SMALLEST_FIT = 0.4;
const FIT = { maxZoom: 1.1, minZoom: SMALLEST_FIT, padding: "28px" } as const;
const narrow = matchMedia("(max-width: 720px)");
const isNarrow = new Signal(narrow.matches);
narrow.addEventListener("change", ({ matches }) => isNarrow.set(matches));
/** A larger plan opens at its start, at a size that can be read. */
const MOST_FITTED = 24;

export function PlanTab({ place, story: { team, goal, hasEnded } }: Scene): ReactNode {
  const now = useNow(!hasEnded && 1000);
  const members = [...team.members.values()].filter(({ key }) => key !== agentKey("baseline"));
  const isLarge = members.length > MOST_FITTED;
  const isUpright = useSignal(isNarrow);
  // Only a change in the plan's shape is worth a new layout.
  const shape = JSON.stringify([members.map(({ key }) => key), arrowsOf(members)]);
  const { positions, arrows } = useMemo(() => {
    const [keys, arrows] = JSON.parse(shape) as [string[], Arrow[]];
    return { positions: positionsOf(keys, arrows, isUpright ? "TB" : "LR"), arrows };
  }, [shape, isUpright]);
  if (!members.some(isPackage))
    return (
      <Empty title={hasEnded ? "This run needed no plan" : "There is no plan yet"} icon={Workflow}>
        <p>The lead makes one only when the task calls for a team.</p>
      </Empty>
    );

  const nodes = members.map((member): Card => {
    const figures = [
      member.spans.length > 0 ? duration(busyMs(member, now)) : "Not started",
      ...(member.calls > 0 ? [`${compact(member.tokens)} tokens`] : []),
    ].join(" · ");
    return {
      id: member.key,
      type: "member",
      position: positions.get(member.key) ?? { x: 0, y: 0 },
      ...NODE,
      // Known sizes spare a measuring pass, for which every node would be drawn.
      measured: NODE,
      handles: handlesOf(isUpright),
      data: { member, href: linkToMember(place, member), figures, isUpright },
    };
  });
  const edges = arrows.map(({ from, to, isDependency }, id) => ({
    id: `${id}`,
    source: from,
    target: to,
    className: isDependency ? "dependency" : "order",
    animated: team.members.get(to)?.standing === "working",
    domAttributes: { "aria-hidden": true },
  }));
  return (
    <>
      <div className="toolbar">
        <p className="goal">
          <span className="label">Goal</span> {goal}
        </p>
      </div>
      <section className={`card pane graph ${isLarge ? "large" : ""}`} aria-label="Plan">
        <ReactFlow
          key={`${isUpright}`}
          nodes={nodes}
          edges={edges}
          nodeTypes={NODE_TYPES}
          onlyRenderVisibleElements={isLarge}
          nodesDraggable={false}
          nodesConnectable={false}
          nodesFocusable={false}
          edgesFocusable={false}
          elementsSelectable={false}
          panOnScroll
          minZoom={0.1}
          maxZoom={1.5}
          attributionPosition="top-right"
        >
          {/* Its dots are all painted anew at each step of a scroll. */}
          {!isLarge && <Background gap={20} />}
          <Controls showInteractive={false} />
          <Framing count={members.length} />
        </ReactFlow>
      </section>
    </>
  );
}

const sidesOf = (isUpright: boolean): [Position, Position] =>
  isUpright ? [Position.Top, Position.Bottom] : [Position.Left, Position.Right];

function handlesOf(isUpright: boolean): Card["handles"] {
  const [entry, exit] = sidesOf(isUpright);
  const [x, y] = isUpright ? [NODE.width / 2, 0] : [0, NODE.height / 2];
  return [
    { type: "target", position: entry, x, y },
    { type: "source", position: exit, x: NODE.width - x, y: NODE.height - y },
  ];
}

/** Keeps a small plan in view as it grows. */
function Framing({ count }: { count: number }): ReactNode {
  const { fitView, setViewport } = useReactFlow();
  const fitted = count > MOST_FITTED ? 0 : count;
  useEffect(() => {
    if (fitted > 0) void fitView(FIT);
    else void setViewport({ x: 24, y: 24, zoom: 0.8 });
  }, [fitted, fitView, setViewport]);
  return null;
}

function MemberCard({ data: { member, href, figures, isUpright } }: NodeProps<Card>): ReactNode {
  const [entry, exit] = sidesOf(isUpright);
  return (
    <>
      <Handle type="target" position={entry} isConnectable={false} />
      <Link href={href} className={`member-card nopan ${toneOf(member.standing)}`}>
        <MemberName member={member} />
        <span className="muted">{figures}</span>
        <span className="mono muted clipped">{member.doing}</span>
      </Link>
      <Handle type="source" position={exit} isConnectable={false} />
    </>
  );
}
