import type { FleetProcess, NewEvent } from "@tutti/contract";
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import { allSpendToday } from "../fleet/daily-spend.ts";
import { within } from "../patience.ts";
import { readLoad } from "./load.ts";
import { type Ground, type Observer, type RunName, toolName } from "./observer.ts";

// Every label is a word of Tutti's own, or a name that the operator chose: a tenant, a model or a tool.

const CALL_SECONDS = [0.25, 0.5, 1, 2.5, 5, 10, 20, 40, 80, 160, 320, 600];
const WORK_SECONDS = [0.25, 1, 5, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200];
const REDIS_MS = 2000;
/** Gauges whose names end as a counter's, which Prometheus's linter refuses. Each has a twin that is split by type. */
const MISNAMED = ["handles", "requests", "resources"].map((kind) => `nodejs_active_${kind}_total`);

/** Counts what this one process does. A conductor adds what it reads of the whole stack when it is asked. */
export function openMetrics(self: FleetProcess, ground: Ground): Observer & { page(): Promise<string> } {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  for (const name of MISNAMED) registry.removeSingleMetric(name);
  const make = instruments(registry);

  const runsStarted = make.counter("runs_started", "Runs accepted.", "tenant");
  const runsFinished = make.counter("runs_finished", "Runs ended, by final status.", "tenant", "status");
  const runWaits = make.counter("run_waits", "Times that a run stopped to wait for a person.", "reason");
  const runSeconds = make.histogram("run", "From a run's request to its end, waits included.", WORK_SECONDS, "status");
  const jobs = make.counter("jobs", "Jobs that this process let go of, by how they ended.", "role", "outcome");
  const jobSeconds = make.histogram("job", "How long this process held a job.", WORK_SECONDS, "role");
  const calls = make.counter("model_calls", "Requests to models: ok, or the kind of failure.", "model", "outcome");
  const callSeconds = make.histogram("model_call", "Model calls that gave a reply.", CALL_SECONDS, "model");
  const fallbacks = make.counter("model_fallbacks", "Calls that went to a fallback model.", "from", "to");
  const tokens = make.counter("tokens", "Tokens that models took in and gave out.", "tenant", "model", "type");
  const cached = make.counter("cached_tokens", "The part of the input that came from a cache.", "tenant", "model");
  const spend = make.counter("spend_usd", "Dollars spent on models whose price is known.", "tenant", "model");
  const toolCalls = make.counter("tool_calls", "Agents' tool calls.", "tool", "outcome");
  const checks = make.counter("checks", "Checks run, by the tree that they ran on.", "tree", "outcome");
  const challenges = make.counter("challenges", "Hand-ins sent back for claims that no receipt backs.", "of");
  const verdicts = make.counter("verdicts", "Reviewers' verdicts.", "verdict");
  const repairs = make.counter("repairs", "Rounds of repair after a failed check or review.");
  const recoveries = make.counter("recoveries", "Jobs taken over from a process that died or froze.");
  const compactions = make.counter("compactions", "Conversations shortened to fit a model's window.");
  const injections = make.counter("suspected_injections", "Sources that seemed to hold orders for an agent.");
  const places = make.gauge("places", "Jobs that this process may work on at once.");
  const taken = make.gauge("places_taken", "Jobs that this process is working on.");
  const roles = make.gauge("role_served", "1 for each role that this process takes work for.", "role");
  const redisUp = make.gauge("redis_connected", "1 while this process is connected to Redis.");
  const info = { service: self.service, version: self.version, stack: ground.settings.stack };
  make.gauge("info", "Always 1.", ...Object.keys(info)).set(info, 1);
  for (const of of ["report", "answer", "verdict"]) challenges.inc({ of }, 0);

  function event({ tenant, createdAt = Date.now() }: RunName, { type, data }: NewEvent): unknown {
    switch (type) {
      case "run.created":
        return runsStarted.inc({ tenant });
      case "run.waiting":
        return runWaits.inc({ reason: data.reason });
      case "run.finished":
        runSeconds.observe({ status: data.status }, (Date.now() - createdAt) / 1000);
        return runsFinished.inc({ tenant, status: data.status });
      case "model.finished": {
        const { model } = data;
        calls.inc({ model, outcome: "ok" });
        callSeconds.observe({ model }, data.ms / 1000);
        tokens.inc({ tenant, model, type: "input" }, countable(data.inputTokens));
        tokens.inc({ tenant, model, type: "output" }, countable(data.outputTokens));
        cached.inc({ tenant, model }, countable(data.cachedTokens));
        return data.usd === undefined || spend.inc({ tenant, model }, countable(data.usd));
      }
      case "model.switched":
        return fallbacks.inc({ from: data.from, to: data.to });
      case "tool.finished":
        return toolCalls.inc({ tool: toolName(data), outcome: data.ok ? "ok" : "failed" });
      case "check.finished":
        return checks.inc({ tree: data.tree, outcome: data.passed ? "passed" : "failed" });
      case "package.challenged":
        return challenges.inc({ of: "report" });
      case "answer.challenged":
        return challenges.inc({ of: "answer" });
      case "verdict.challenged":
        return challenges.inc({ of: "verdict" });
      case "verdict.returned":
        return verdicts.inc({ verdict: data.verdict });
      case "repair.started":
        return repairs.inc();
      case "agent.recovered":
        return recoveries.inc();
      case "context.compacted":
        return compactions.inc();
      case "injection.suspected":
        return injections.inc();
      default:
        return undefined;
    }
  }

  return {
    event,
    begin({ role }) {
      const stopTimer = jobSeconds.startTimer({ role });
      return ({ kind }) => {
        stopTimer();
        jobs.inc({ role, outcome: kind });
      };
    },
    step(_job, step) {
      if (step.kind === "model_failed") calls.inc({ model: step.model, outcome: step.reason });
    },
    async page() {
      places.set(self.places.total);
      taken.set(self.places.taken);
      for (const role of self.roles) roles.set({ role }, Number(self.state === "ready"));
      redisUp.set(Number(ground.redis.status === "ready"));
      const pages = await Promise.all([registry.metrics(), self.service === "conductor" ? stackPage(ground) : ""]);
      return pages.filter(Boolean).join("\n");
    },
  };
}

/** Left out while Redis is away: an autoscaler must not take that for empty queues. */
async function stackPage(ground: Ground): Promise<string> {
  const read =
    ground.redis.status === "ready" && (await within(REDIS_MS, Promise.all([readLoad(ground), allSpendToday(ground)])));
  if (!read) return "";
  const [load, spend] = read;
  const registry = new Registry();
  const make = instruments(registry);
  const queued = make.gauge("queue_jobs", "Jobs in each of the stack's queues.", "queue", "state");
  for (const depth of load.queues)
    for (const state of ["waiting", "active", "delayed"] as const)
      queued.set({ queue: depth.queue, state }, depth[state]);
  make.gauge("runs_live", "The stack's runs that have not ended.").set(load.liveRuns);
  const spent = make.gauge("daily_spend", "What a tenant has spent since midnight in UTC.", "tenant", "unit");
  const allowed = make.gauge("daily_cap", "What a tenant may spend in a day.", "tenant", "unit");
  for (const { tenant, cap, ...amounts } of spend)
    for (const unit of ["usd", "tokens"] as const) {
      spent.set({ tenant, unit }, amounts[unit]);
      if (cap?.[unit] !== undefined) allowed.set({ tenant, unit }, cap[unit]);
    }
  return registry.metrics();
}

/** A counter throws at anything else, and these figures come from a provider. */
const countable = (amount = 0): number => (Number.isFinite(amount) && amount > 0 ? amount : 0);

function instruments(registry: Registry) {
  const registers = [registry];
  return {
    counter: <Label extends string>(name: string, help: string, ...labelNames: Label[]) =>
      new Counter({ name: `tutti_${name}_total`, help, labelNames, registers }),
    gauge: <Label extends string>(name: string, help: string, ...labelNames: Label[]) =>
      new Gauge({ name: `tutti_${name}`, help, labelNames, registers }),
    histogram: <Label extends string>(name: string, help: string, buckets: number[], ...labelNames: Label[]) =>
      new Histogram({ name: `tutti_${name}_duration_seconds`, help, buckets, labelNames, registers }),
  };
}
