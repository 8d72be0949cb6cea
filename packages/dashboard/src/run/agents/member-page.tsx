import { useQuery } from "@tanstack/react-query";
import { busyMs, type Member } from "@tutti/client";
import { Bot } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { Section } from "../../parts/section.tsx";
import { Empty, Failure, Loading } from "../../parts/states.tsx";
import { StatusBadge } from "../../parts/status.tsx";
import { hasStatus, reader } from "../../session/conductor.ts";
import { compact, counted, dollars, duration } from "../../text/figures.ts";
import { liveKey } from "../feed/use-story.ts";
import { linkTo, linkToMember, type Scene } from "../place.ts";
import { HandIns } from "./hand-ins.tsx";
import { Steps } from "./steps.tsx";

type Props = Scene & { member: Member; agent: string | undefined; step: number | undefined };

export function MemberPage(props: Props): ReactNode {
  const { place, story, member, agent } = props;
  const { name, role, standing, model, calls, tokens, usd, agents, dependsOn, doing } = member;
  return (
    <article className="stack">
      <header className="member-header">
        <h2>{name}</h2>
        <p className="facts">
          <StatusBadge state={standing} />
          {role !== name && <span>{role}</span>}
          {model && <span className="mono">{model}</span>}
          {member.spans.length > 0 && <span>{duration(busyMs(member, Date.now()))}</span>}
          {calls > 0 && <span>{`${counted(calls, "call")}, ${compact(tokens)} tokens`}</span>}
          {usd !== undefined && <span>{dollars(usd)}</span>}
        </p>
        {(standing === "stuck" || standing === "cancelled") && doing && <p className="muted">{doing}</p>}
        {dependsOn.length > 0 && (
          <p className="facts">
            Builds on
            {dependsOn.map((key) => (
              <Link key={key} href={linkToMember(place, { key })}>
                {story.team.members.get(key)?.name}
              </Link>
            ))}
          </p>
        )}
        {new Set(agents).size > 1 && (
          <p className="facts">
            Worked on by
            {[...new Set(agents)].map((other) => (
              <Link key={other} href={linkTo(place, "agents", { agent: other })} aria-current={other === agent}>
                {other}
              </Link>
            ))}
          </p>
        )}
      </header>
      {agent ? <Record {...props} agent={agent} /> : <NoRecord member={member} />}
    </article>
  );
}

function Record({ place, story, member, agent, step }: Props & { agent: string }): ReactNode {
  const { id, view } = place;
  const { data, error, refetch } = useQuery({
    queryKey: [...liveKey(id, view), "record", agent],
    queryFn: ({ signal }) =>
      reader.record(id, agent, { view, signal }).catch((failure: unknown) => {
        if (hasStatus(failure, 404)) return null;
        throw failure;
      }),
  });
  const live = story.liveText.get(agent);
  if (error) return <Failure error={error} retry={refetch} />;
  if (data === undefined) return <Loading what="the record" />;
  if (data === null && !live) return <NoRecord member={member} />;
  return (
    <>
      <HandIns place={place} handIns={data?.handIns ?? []} />
      <Section title="Record" note="All that it was told and did, in order">
        <Steps key={`${agent} ${step}`} place={place} agent={agent} steps={data?.steps ?? []} marked={step} />
        {live && (
          <p className="live-text card padded" role="log" aria-live="off">
            {live}
          </p>
        )}
      </Section>
    </>
  );
}

function NoRecord({ member: { role, batches, standing, doing } }: { member: Member }): ReactNode {
  const [title, words] =
    role === "checks"
      ? ["This is the service's own work", `It merges changes and runs the checks, with no model. ${doing}`]
      : batches !== undefined
        ? ["Its batches do the work", "Each is listed under it, with a record of its own."]
        : ["It has no record", standing === "pending" || standing === "working" ? "It has not been briefed yet." : ""];
  return (
    <div className="card">
      <Empty title={title} icon={Bot}>
        <p>{words}</p>
      </Empty>
    </div>
  );
}
