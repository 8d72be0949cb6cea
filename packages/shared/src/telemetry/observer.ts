import type { NewEvent } from "@tutti/contract";
import type { Backbone } from "../backbone.ts";
import type { CheckRun, Job, Outcome } from "../protocol/index.ts";

/** What telemetry stands on: the rest of the backbone. */
export type Ground = Omit<Backbone, "telemetry" | "close">;

/** `createdAt` is known only to the conductor. */
export type RunName = { id: string; tenant: string; createdAt?: number };

/** What a job does that is in no event of the run's. */
export type Step =
  | { kind: "model_failed"; model: string; reason: string; ms: number }
  | ({ kind: "check" } & Pick<CheckRun, "passed" | "seconds">);

/** `stale`: the run no longer wanted it. `handed_back` and `fenced`: it goes on elsewhere, or was cancelled. */
export type Ending = { kind: Outcome["kind"] | "stale" | "handed_back" | "fenced" | "error"; reason?: string };

/** Metrics or traces. None of these may throw or wait. */
export type Observer = {
  /** Gives the function to call when this process lets go of the job. */
  begin(job: Job): (ending: Ending) => void;
  event(run: RunName, event: NewEvent): void;
  step(job: Job, step: Step): void;
};

/** A model can make up a tool's name, so a name is repeated only when a real tool took the call. */
export const toolName = ({ tool, ok, target }: { tool: string; ok: boolean; target: string }): string =>
  ok || target ? tool : "unknown";
