import type { NewEvent } from "@tutti/contract";
import type { Backbone } from "../backbone.ts";
import type { Job, Outcome } from "../protocol/index.ts";

/** What a process tells its operator about its work. */
export type Telemetry = {
  ready(roles: readonly string[]): void;
  stopping(): void;
  step(job: Job, step: { kind: "model_failed"; model: string; reason: string; ms: number }): void;
  /** Wraps one process's work on one job. */
  shift(job: Job, work: () => Promise<Outcome | undefined>): Promise<Outcome | undefined>;
  /** Told of each event that this process adds to a run. */
  event(run: { id: string; tenant: string; createdAt?: number }, event: NewEvent): void;
  close(): Promise<void>;
};

export async function openTelemetry(
  _service: string,
  _backbone: Omit<Backbone, "telemetry" | "close">,
): Promise<Telemetry> {
  return { shift: (_job, work) => work(), event() {}, ready() {}, stopping() {}, step() {}, async close() {} };
}
