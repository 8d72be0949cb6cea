import { randomUUID } from "node:crypto";
import type { FleetProcess, NewEvent } from "@tutti/contract";
import manifest from "../../../../package.json" with { type: "json" };
import { within } from "../patience.ts";
import type { Job, Outcome } from "../protocol/index.ts";
import { answerCensus } from "./census.ts";
import type { Ending, Ground, Observer, RunName, Step } from "./observer.ts";
import type { OpsPort } from "./port.ts";
import { traceExport } from "./trace-export.ts";

/** What a process tells its operator about its work. */
export type Telemetry = {
  /** The service takes work from these queues from now on. */
  ready(roles: readonly string[]): void;
  stopping(): void;
  /** Wraps one process's work on one job. */
  shift(job: Job, work: () => Promise<Outcome | undefined>): Promise<Outcome | undefined>;
  /** Told of each event that this process adds to a run. */
  event(run: RunName, event: NewEvent): void;
  step(job: Job, step: Step): void;
  close(): Promise<void>;
};

const PING_MS = 2000;
const ENDING_OF_ERROR: Record<string, Ending["kind"]> = { HandBack: "handed_back", Fenced: "fenced" };

/** Metrics, traces and the port are each loaded only if they are asked for. */
export async function openTelemetry(service: string, ground: Ground): Promise<Telemetry> {
  const { settings, redis, log } = ground;
  const self: FleetProcess = {
    id: randomUUID(),
    service,
    version: manifest.version,
    state: "starting",
    roles: [],
    places: { total: settings.concurrency, taken: 0 },
    startedAt: new Date().toISOString(),
  };
  const hasPort = settings.opsPort !== undefined;
  const metrics =
    hasPort && settings.metricsToken ? (await import("./metrics.ts")).openMetrics(self, ground) : undefined;
  const traces = await openTracesIfAsked(self, ground);
  const observers: Observer[] = [metrics ?? [], traces ?? []].flat();

  async function whyNotReady(): Promise<string | undefined> {
    if (self.state !== "ready") return `The ${service} is ${self.state}.`;
    // A connection through a network cut looks ready for minutes.
    return redis.status === "ready" && (await within(PING_MS, redis.ping())) ? undefined : "Redis is out of reach.";
  }
  let port: OpsPort | undefined;
  if (hasPort) {
    port = await (await import("./port.ts")).openOpsPort(settings, { whyNotReady, metrics: metrics?.page });
    log.info({ url: port.url, metrics: metrics !== undefined }, "serving health checks");
  }

  return {
    ready(roles) {
      Object.assign(self, { state: "ready", roles: [...roles] });
      answerCensus(ground, self).catch((err: unknown) =>
        log.warn({ err }, "this process will be missing from the fleet's list"),
      );
    },
    stopping() {
      self.state = "stopping";
    },
    async shift(job, work) {
      const ends = observers.map((observer) => observer.begin(job));
      let ending: Ending = { kind: "error" };
      self.places.taken++;
      try {
        const outcome = await work();
        ending = { kind: outcome?.kind ?? "stale", reason: outcome?.kind === "stopped" ? outcome.reason : undefined };
        return outcome;
      } catch (error) {
        ending = { kind: ENDING_OF_ERROR[(error as Error).name] ?? "error" };
        throw error;
      } finally {
        self.places.taken--;
        for (const end of ends) end(ending);
      }
    },
    event(run, event) {
      for (const observer of observers) observer.event(run, event);
    },
    step(job, step) {
      for (const observer of observers) observer.step(job, step);
    },
    async close() {
      await traces?.close();
      port?.close();
    },
  };
}

/** Variables that were meant for another program must not keep Tutti from starting. */
async function openTracesIfAsked(self: FleetProcess, ground: Ground) {
  const wanted = traceExport();
  if (!wanted) return undefined;
  if ("protocol" in wanted) return (await import("./traces.ts")).openTraces(self, ground, wanted.protocol);
  ground.log.warn(`No traces are sent. ${wanted.fault}`);
  return undefined;
}
