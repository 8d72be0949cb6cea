import { useQuery } from "@tanstack/react-query";
import type { Run, RunResult } from "@tutti/contract";
import { ArrowRight, Check, Minus, Search, TriangleAlert, Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { Notes, Section, Some } from "../../parts/section.tsx";
import { Problem } from "../../parts/states.tsx";
import { Tile } from "../../parts/tile.tsx";
import { reader } from "../../session/conductor.ts";
import { Markdown } from "../../text/markdown.tsx";
import { asJson, Verbatim, withCode } from "../../text/verbatim.tsx";
import type { Story } from "../feed/story.ts";
import { linkToMember, type Place } from "../place.ts";
import { SpendAgainstCaps } from "../spend.tsx";
import { Claims } from "./claims.tsx";
import { Progress } from "./progress.tsx";
import { Checks, Findings } from "./review.tsx";
import { checksScore, claimsScore, gapsScore, reviewScore } from "./scores.ts";

type Props = { place: Place; run: Run; story: Story | undefined };

/** It does not wait for the story, so that a long run's answer shows at once. */
export function AnswerTab({ place, run, story }: Props): ReactNode {
  const { result, metadata } = run;
  const traced = useQuery({
    queryKey: ["claims", place],
    queryFn: ({ signal }) => reader.claims(place.id, { view: place.view, signal }),
    enabled: result !== undefined,
    staleTime: Number.POSITIVE_INFINITY,
  });
  const claims = traced.data;
  return (
    <>
      {result && (
        <div className="tiles card">
          <Tile label="Claims backed" {...(claims ? claimsScore(claims) : { figure: "…", note: "reading receipts" })} />
          <Tile label="Checks passed" {...checksScore(result)} />
          <Tile label="Independent review" {...reviewScore(result)} />
          <Tile label="Gaps" {...gapsScore(result)} />
        </div>
      )}
      <div className="columns">
        <div className="stack">
          {result ? <Answer result={result} /> : <Progress place={place} run={run} story={story} />}
          <Problem error={traced.error} />
          {claims && claims.length > 0 && (
            <Section title="Claims" note="Each was matched, by code, against what the agents were shown">
              <Claims place={place} claims={claims} />
            </Section>
          )}
          {story && <CaughtClaims place={place} story={story} />}
          {result && <Checks checks={result.checks} />}
          {result && <Findings findings={result.findings} />}
          {result && <Listed title="What to do next" lines={result.next} icon={ArrowRight} tone="quiet" />}
        </div>
        <div className="stack side">
          {result && (
            <>
              {/* What was checked may have failed, unless the run completed. */}
              {run.status === "completed" ? (
                <Listed title="Verified" lines={result.verification.checked} icon={Check} tone="good" />
              ) : (
                <Listed title="Checked" lines={result.verification.checked} icon={Search} tone="quiet" />
              )}
              <Listed title="Not verified" lines={result.verification.notChecked} icon={Minus} tone="warn" />
            </>
          )}
          <SpendAgainstCaps run={run} story={story} />
          <Listed
            title="Metadata"
            lines={Object.entries(metadata ?? {}).map(([name, value]) => `${name}: ${value}`)}
            icon={Minus}
            tone="quiet"
          />
        </div>
      </div>
    </>
  );
}

function Answer({ result: { answer, output, gaps, warnings, coverage } }: { result: RunResult }): ReactNode {
  const missed = [
    ...(coverage?.partlyFiles ?? []).map((path) => `${path} was read in part`),
    ...(coverage?.unreadFiles ?? []).map((path) => `${path} was not read`),
  ];
  return (
    <>
      <section className="answer" aria-label="Answer">
        <h2 className="unseen">Answer</h2>
        <Markdown text={answer} />
      </section>
      {output !== undefined && (
        <Section title="Structured output">
          <Verbatim text={asJson(output)} />
        </Section>
      )}
      <Listed title="Gaps" lines={gaps} icon={TriangleAlert} tone="warn" />
      <Listed title="Warnings" lines={warnings} icon={TriangleAlert} tone="bad" />
      <Listed title="Files that were missed" lines={missed} icon={Minus} tone="warn" />
    </>
  );
}

function Listed({ title, ...notes }: Parameters<typeof Notes>[0] & { title: string }): ReactNode {
  if (notes.lines.length === 0) return null;
  return (
    <Section title={title}>
      <Notes {...notes} show={withCode} />
    </Section>
  );
}

function CaughtClaims({ place, story: { caught, team } }: { place: Place; story: Story }): ReactNode {
  if (caught.size === 0) return null;
  return (
    <Section title="Caught on the way" note="Unbacked claims that were sent back to their authors">
      <Some items={[...caught.values()]} most={5} className="card caught">
        {({ claim, reason, by }) => (
          <>
            <Undo2 className="toned quiet" />
            <span className="claim-text">
              {withCode(claim)}
              <span className="reason">{reason}</span>
            </span>
            {by ? <Link href={linkToMember(place, { key: by })}>{team.members.get(by)?.name}</Link> : "the review"}
          </>
        )}
      </Some>
    </Section>
  );
}
