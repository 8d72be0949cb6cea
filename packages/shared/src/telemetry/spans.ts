import {
  type Attributes,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  type Tracer,
  trace,
} from "@opentelemetry/api";
import type { EventType, NewEvent } from "@tutti/contract";
import type { Job } from "../protocol/index.ts";
import { type Observer, type RunName, toolName } from "./observer.ts";
import type { RunIds } from "./run-ids.ts";

// Attributes are picked one by one, and never include a prompt, a path, a command or an error's text.

/** `since`: when the job last finished a step. Its steps come one after another, so the next tool call began then. */
type OpenJob = { span: Span; since: number };
type Finished = { name: string; kind?: SpanKind; startTime: number; attributes: Attributes; error?: string };

/** Events that explain a trace's shape. Only their type is sent. */
const MARKS: ReadonlySet<EventType> = new Set<EventType>([
  "run.waiting",
  "run.resumed",
  "run.closing",
  "plan.accepted",
  "plan.rejected",
  "package.challenged",
  "package.stuck",
  "package.escalated",
  "answer.challenged",
  "verdict.challenged",
  "repair.started",
  "role.missing",
  "agent.recovered",
  "model.switched",
  "context.compacted",
  "injection.suspected",
]);
const GEN_AI_PROVIDERS: Record<string, string> = { google: "gcp.gemini" };

/** A run is the root, its jobs are under that, and their model calls, tool calls and checks are under them. */
export function spansOf(tracer: Tracer, ids: RunIds): Observer {
  const openJobs = new Map<string, OpenJob>();
  const keyOf = (runId: string, agent: string): string => `${runId} ${agent}`;
  const under = (span: Span) => trace.setSpan(ROOT_CONTEXT, span);

  /** Every process starts the root, to learn whether it is sampled. Only the one that ends the run ends and sends it. */
  function rootOf({ id, tenant, createdAt }: RunName): Span {
    const attributes = { "tutti.run.id": id, "tutti.tenant": tenant };
    return ids.asRoot(id, () => tracer.startSpan("run", { startTime: createdAt, attributes }, ROOT_CONTEXT));
  }

  function record(job: OpenJob | undefined, { name, error, ...options }: Finished): void {
    if (!job) return;
    job.since = Date.now();
    end(tracer.startSpan(name, options, under(job.span)), error);
  }

  function event(run: RunName, { type, data }: NewEvent): void {
    const job = "agent" in data ? openJobs.get(keyOf(run.id, data.agent)) : undefined;
    if (type === "run.finished") {
      const error = data.status === "failed" ? (data.error?.code ?? "failed") : undefined;
      end(rootOf(run).setAttribute("tutti.run.status", data.status), error);
    } else if (type === "model.finished") {
      record(
        job,
        modelCall(data, {
          "gen_ai.usage.input_tokens": data.inputTokens,
          "gen_ai.usage.output_tokens": data.outputTokens,
          "gen_ai.usage.cache_read.input_tokens": data.cachedTokens,
          "tutti.turn": data.turn,
          "tutti.usd": data.usd,
        }),
      );
    } else if (type === "tool.finished" && job) {
      const tool = toolName(data);
      const attributes = { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool };
      const error = data.ok ? undefined : "tool_error";
      record(job, { name: `execute_tool ${tool}`, startTime: job.since, attributes, error });
    } else if (MARKS.has(type)) {
      if (job) job.span.addEvent(type, Date.now());
      else end(tracer.startSpan(type, { startTime: Date.now() }, under(rootOf(run))));
    }
  }

  return {
    event,
    begin(job) {
      const key = keyOf(job.runId, job.agent);
      const since = Date.now();
      const { name, attributes } = describe(job);
      const root = rootOf({ id: job.runId, tenant: job.tenant });
      const open = { span: tracer.startSpan(name, { startTime: since, attributes }, under(root)), since };
      openJobs.set(key, open);
      return ({ kind, reason }) => {
        if (openJobs.get(key) === open) openJobs.delete(key);
        end(open.span.setAttribute("tutti.job.outcome", kind), kind === "error" ? kind : reason);
      };
    },
    step({ runId, agent }, step) {
      const job = openJobs.get(keyOf(runId, agent));
      if (step.kind === "model_failed") return record(job, { ...modelCall(step), error: step.reason });
      const startTime = Date.now() - step.seconds * 1000;
      record(job, {
        name: "check",
        startTime: Math.max(startTime, job?.since ?? 0),
        attributes: { "tutti.check.passed": step.passed },
      });
    },
  };
}

function end(span: Span, error?: string): void {
  if (error) span.setAttribute("error.type", error).setStatus({ code: SpanStatusCode.ERROR });
  span.end(Date.now());
}

function describe(job: Job): { name: string; attributes: Attributes } {
  const common = { "tutti.run.id": job.runId, "tutti.tenant": job.tenant, "tutti.job.number": job.number };
  if (job.role === "checks") return { name: job.task === "run" ? "checks" : job.task, attributes: common };
  const attributes = {
    ...common,
    "gen_ai.operation.name": "invoke_agent",
    "gen_ai.agent.name": job.role,
    // An agent's id holds its package's, which a model or a person chose.
    "gen_ai.agent.id": job.confidential ? undefined : job.agent,
    ...modelAttributes(job.model),
  };
  return { name: `invoke_agent ${job.role}`, attributes };
}

function modelCall({ model, ms }: { model: string; ms: number }, more: Attributes = {}): Finished {
  const attributes = { "gen_ai.operation.name": "chat", ...modelAttributes(model), ...more };
  const name = `chat ${attributes["gen_ai.request.model"]}`;
  return { name, kind: SpanKind.CLIENT, startTime: Date.now() - ms, attributes };
}

function modelAttributes(model: string) {
  const [provider = "", ...name] = model.split("/");
  return { "gen_ai.provider.name": GEN_AI_PROVIDERS[provider] ?? provider, "gen_ai.request.model": name.join("/") };
}
