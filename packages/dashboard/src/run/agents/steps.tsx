import { useQuery } from "@tanstack/react-query";
import type { Step } from "@tutti/contract";
import { Bell, ChevronRight, FileText, MessageSquare, Send, Wrench } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { Some } from "../../parts/section.tsx";
import { Problem } from "../../parts/states.tsx";
import { Badge, type Tone } from "../../parts/status.tsx";
import { reader } from "../../session/conductor.ts";
import { asJson, Verbatim } from "../../text/verbatim.tsx";
import type { Place } from "../place.ts";

const FIRST_STEPS = 100;
const GIST_CHARS = 200;
const ICONS = { told: FileText, notice: Bell, reply: MessageSquare, call: Wrench };
const LABELS = { told: "Was told", notice: "Was reminded", reply: "Said", call: "" };
const TROUBLE: Record<string, Tone> = { failed: "bad", refused: "bad", malformed: "bad", absent: "warn" };

type Owner = { place: Place; agent: string };

/** `marked` is the step that a claim's receipt links to. */
export function Steps({ steps, marked, ...owner }: Owner & { steps: Step[]; marked: number | undefined }): ReactNode {
  if (steps.length === 0) return null;
  const most = FIRST_STEPS + steps.findIndex(({ step }) => step === marked);
  return (
    <Some items={steps} most={most} className="card steps">
      {(step) => <StepRow {...owner} step={step} isBrief={step === steps[0]} isMarked={step.step === marked} />}
    </Some>
  );
}

function StepRow({
  step,
  isBrief,
  isMarked,
  ...owner
}: Owner & { step: Step; isBrief: boolean; isMarked: boolean }): ReactNode {
  const [isOpen, setIsOpen] = useState(isMarked);
  const summary = useRef<HTMLElement>(null);
  useEffect(() => {
    if (!isMarked) return;
    summary.current?.scrollIntoView({ block: "center" });
    summary.current?.focus({ preventScroll: true });
  }, [isMarked]);
  const { kind, text, call } = step;
  const Icon = call?.outcome === "submitted" ? Send : ICONS[kind];
  const trouble = call && TROUBLE[call.outcome];
  return (
    <details
      open={isOpen}
      className={isMarked ? "step marked" : "step"}
      onToggle={(event) => setIsOpen(event.currentTarget.open)}
    >
      <summary ref={summary}>
        <Icon className="toned quiet" />
        <b className={call && "mono"}>{call?.tool ?? (isBrief ? "Brief" : LABELS[kind])}</b>
        <span className={call ? "mono clipped" : "muted clipped"}>
          {call?.target ?? text.slice(0, GIST_CHARS).replace(/^#+ (.*)/gm, "$1:")}
        </span>
        {isMarked && call && <Badge tone="live">receipt</Badge>}
        {trouble && <Badge tone={trouble}>{call.outcome}</Badge>}
        <ChevronRight className="chevron" />
      </summary>
      {isOpen && <StepBody {...owner} step={step} />}
    </details>
  );
}

function StepBody({ place: { id, view }, agent, step }: Owner & { step: Step }): ReactNode {
  const whole = useQuery({
    queryKey: ["step", id, agent, step.step],
    queryFn: ({ signal }) => reader.record(id, agent, { view, step: step.step, signal }),
    enabled: step.cut === true,
    staleTime: Number.POSITIVE_INFINITY,
  });
  const { text, call } = whole.data?.steps[0] ?? step;
  return (
    <div className="step-body">
      {call && (
        <>
          <span className="label">Input</span>
          <Verbatim text={spacedOut(call.input)} />
          {text && <span className="label">Output</span>}
        </>
      )}
      {text && <Verbatim text={text} />}
      {call?.remark && <p className="muted">{call.remark}</p>}
      <Problem error={whole.error} />
    </div>
  );
}

/** A model's input may be cut short, or not be JSON at all. */
function spacedOut(input: string): string {
  try {
    return asJson(JSON.parse(input));
  } catch {
    return input;
  }
}
