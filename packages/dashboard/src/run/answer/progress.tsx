import type { Member } from "@tutti/client";
import { isFinal, type Run } from "@tutti/contract";
import { Ban, CircleX, MessageSquare } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { Notes, Section, Some } from "../../parts/section.tsx";
import { Empty } from "../../parts/states.tsx";
import { StatusIcon } from "../../parts/status.tsx";
import { counted } from "../../text/figures.ts";
import type { Story } from "../feed/story.ts";
import { MessageForm } from "../message-form.tsx";
import { isPackage, linkToMember, type Place } from "../place.ts";

const LIVE_TAIL_CHARS = 600;

type Props = { place: Place; run: Run; story: Story | undefined };

/** Stands where the answer will, or would have. */
export function Progress({ place, run, story }: Props): ReactNode {
  if (isFinal(run.status)) return <NoAnswer run={run} />;
  const working = [...(story?.team.members.values() ?? [])].filter(({ standing }) => standing === "working");
  const accepted = run.packages.filter(({ status }) => status === "accepted").length;
  const isHeld = ({ agents }: Member): boolean =>
    run.waiting?.calls?.some(({ agent }) => agents.includes(agent)) === true;
  const idle = { queued: "Waiting for a free worker.", running: "The team is at work.", waiting: "Waiting for you." };
  return (
    <>
      <Section
        title="At work now"
        note={run.packages.length > 0 && `${accepted} of ${counted(run.packages.length, "package")} accepted`}
      >
        {working.length === 0 ? (
          <p className="card padded muted">{idle[run.status]}</p>
        ) : (
          <Some items={working} most={12} className="card at-work">
            {(member) => {
              const live = story?.liveText.get(member.agents.at(-1) ?? "");
              return (
                <>
                  <p>
                    <StatusIcon state={isHeld(member) ? "waiting" : "working"} />
                    <Link href={linkToMember(place, member)}>{member.name}</Link>
                    {isPackage(member) && <span className="muted">{member.role}</span>}
                    <span className="mono muted clipped">{member.doing}</span>
                  </p>
                  {live && <p className="live-text">{live.slice(-LIVE_TAIL_CHARS)}</p>}
                </>
              );
            }}
          </Some>
        )}
      </Section>
      {!run.waiting && (
        <div className="stack tight">
          <Notes lines={story?.messages ?? []} icon={MessageSquare} tone="quiet" />
          <MessageForm
            place={place}
            label="Steer the run"
            hint="Steer the run: the lead reads this next"
            action="Send"
          />
        </div>
      )}
    </>
  );
}

function NoAnswer({ run: { status, error } }: { run: Run }): ReactNode {
  const hasFailed = status === "failed";
  return (
    <div className="card">
      <Empty title={hasFailed ? "The run failed" : "The run was cancelled"} icon={hasFailed ? CircleX : Ban}>
        <p>{error?.message ?? "It has no answer. You can continue it, with the work that was accepted."}</p>
        {error && (
          <p className="small">
            Error code <code>{error.code}</code>
          </p>
        )}
      </Empty>
    </div>
  );
}
