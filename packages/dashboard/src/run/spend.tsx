import { isFinal, type Run, type Spend } from "@tutti/contract";
import type { ReactNode } from "react";
import { Meter } from "../parts/meter.tsx";
import { Section } from "../parts/section.tsx";
import { useNow } from "../parts/use-now.ts";
import { compact, dollars, duration, number } from "../text/figures.ts";
import type { Story } from "./feed/story.ts";

export const tokensOf = ({ inputTokens, outputTokens }: Spend): number => inputTokens + outputTokens;

export const elapsedMs = ({ createdAt, finishedAt }: Run, now: number): number =>
  (finishedAt ? Date.parse(finishedAt) : now) - Date.parse(createdAt);

export function SpendAgainstCaps({ run, story }: { run: Run; story: Story | undefined }): ReactNode {
  const { usage, caps } = run;
  const now = useNow(!isFinal(run.status) && 1000);
  const { forfeitedTokens = 0, forfeitedUsd = 0, agents, byAgent } = usage;
  const mostTurns = byAgent.reduce((most, { modelCalls }) => Math.max(most, modelCalls), 0);
  const worked = elapsedMs(run, now) - (story?.waitedMs(now) ?? 0);
  return (
    <Section title="Spend">
      <div className="meters">
        {caps.usd !== undefined && (
          <Meter label="Dollars" used={(usage.usd ?? 0) + forfeitedUsd} cap={caps.usd} show={dollars} />
        )}
        <Meter label="Tokens" used={tokensOf(usage) + forfeitedTokens} cap={caps.tokens} show={compact} />
        <Meter label="Model calls" used={usage.modelCalls} cap={caps.modelCalls} show={number} />
        <Meter label="Time at work" used={worked} cap={caps.seconds * 1000} show={duration} />
        {agents !== undefined && (
          <>
            <Meter label="Agents" used={agents} cap={caps.agents} show={number} />
            <Meter label="Calls of one agent" used={mostTurns} cap={caps.turns} show={number} />
          </>
        )}
        <p className="muted small">
          {agents !== undefined &&
            `At most ${number(caps.concurrency)} packages at once, ${number(caps.fanout)} workers in a plan, and ${number(caps.depth)} deep. `}
          {caps.usd === undefined && "No model of this run has a known price. "}
          {forfeitedTokens > 0 && `${compact(forfeitedTokens)} tokens were reserved for calls whose size is unknown.`}
        </p>
      </div>
    </Section>
  );
}
