import { useQuery } from "@tanstack/react-query";
import type { ApprovalRequest, Waiting } from "@tutti/contract";
import { Hand } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Loading, Problem } from "../parts/states.tsx";
import { reader, writer } from "../session/conductor.ts";
import { useMay } from "../session/identity.ts";
import { dateTime } from "../text/figures.ts";
import { Markdown } from "../text/markdown.tsx";
import { asJson, Verbatim } from "../text/verbatim.tsx";
import { useAction } from "./actions.ts";
import { MessageForm } from "./message-form.tsx";
import type { Place } from "./place.ts";

type Props = { place: Place; waiting: Waiting; isHidden: boolean };

function headingOf({ reason, calls, stuck, until }: Waiting): string {
  if (reason === "question") return stuck ? "The work is stuck" : "The lead has a question";
  if (reason === "quota") return until ? "Today's budget is spent" : "A provider is out of credit";
  return calls ? "A tool call needs your approval" : "The plan needs your approval";
}

export function WaitingPanel(props: Props): ReactNode {
  const heading = headingOf(props.waiting);
  return (
    <section className="waiting" aria-label={heading}>
      <h2>
        <Hand className="toned warn" />
        {heading}
      </h2>
      <Request {...props} />
      {!useMay("write") && <p className="muted">Your key can only read, so someone else must answer.</p>}
    </section>
  );
}

function Request({ place, waiting: { reason, approval, calls, until, message }, isHidden }: Props): ReactNode {
  if (calls)
    return calls.map((call) => (
      <div key={call.approval} className="stack tight">
        <p>
          {call.agent || "An agent"} wants to call <code>{call.tool}</code>. It runs with exactly this input, or not at
          all.
        </p>
        <Verbatim text={asJson(call.input)} />
        <Decision place={place} approval={call.approval} />
      </div>
    ));
  if (approval)
    return (
      <div key={approval} className="stack tight">
        {isHidden ? <p>{message}</p> : <ProposedPlan place={place} approval={approval} />}
        <Decision place={place} approval={approval} />
      </div>
    );
  if (reason === "question")
    return (
      <>
        <Markdown text={message} />
        <MessageForm place={place} label="Your answer" action="Answer" />
      </>
    );
  return (
    <>
      <p>{message}</p>
      {until && <p className="muted">It goes on by itself at {dateTime(until)}.</p>}
      <MessageForm place={place} label="Message" action="Try again" draft="Go on." />
    </>
  );
}

function ProposedPlan({ place: { id }, approval }: { place: Place; approval: string }): ReactNode {
  const { data, error } = useQuery({
    queryKey: ["plan", id, approval],
    queryFn: ({ signal }) => reader.plan(id, { format: "text", signal }),
  });
  if (error) return <Problem error={error} />;
  return data ? <Verbatim text={data.trimEnd()} /> : <Loading what="the plan" />;
}

function Decision({ place, approval }: { place: Place; approval: string }): ReactNode {
  const [reason, setReason] = useState("");
  const decide = useAction(place, (decision: ApprovalRequest) => writer.decide(place.id, approval, decision));
  if (!useMay("write")) return null;
  const choose = (approved: boolean) => () => decide.mutate({ approved, reason: reason.trim() || undefined });
  return (
    <div className="message-form">
      <input
        aria-label="Reason"
        placeholder="A reason, if you have one"
        value={reason}
        onChange={(event) => setReason(event.target.value)}
      />
      <button type="button" className="button" disabled={decide.isPending} onClick={choose(false)}>
        Reject
      </button>
      <button type="button" className="button primary" disabled={decide.isPending} onClick={choose(true)}>
        Approve
      </button>
      <Problem error={decide.error} />
    </div>
  );
}
