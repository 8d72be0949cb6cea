import { setTimeout as sleep } from "node:timers/promises";
import type { AgentHost } from "@tutti/agent";
import { type Backbone, beatMs, type Job, RollCall, SERVICE_ROLES, type ServiceRole } from "@tutti/shared";
import type { RunActor } from "../actor/run-actor.ts";

/** The conductor changes no files, and does not judge its own lead's work. */
const MUST_WAIT: readonly ServiceRole[] = ["builder", "verifier", "checks"];

/** Looks after the jobs of roles that no live process serves. Every conductor does so; twice is harmless. */
export class MissingRoles {
  private readonly backbone: Backbone;
  private readonly host: AgentHost;
  private readonly actor: RunActor;
  private readonly stopped = new AbortController();
  /** For each role that this process stands in for, the way to stand down. */
  private readonly standIns = new Map<ServiceRole, () => void>();
  /** For each role whose jobs wait, those whose runs have been told. */
  private readonly told = new Map<ServiceRole, Set<string>>();
  private watching: Promise<void> | undefined;

  private constructor(backbone: Backbone, host: AgentHost, actor: RunActor) {
    this.backbone = backbone;
    this.host = host;
    this.actor = actor;
  }

  static async watch(backbone: Backbone, host: AgentHost, actor: RunActor): Promise<MissingRoles> {
    const missing = new MissingRoles(backbone, host, actor);
    missing.watching = missing.keepWatch(await RollCall.open(backbone));
    return missing;
  }

  async stop(): Promise<void> {
    this.stopped.abort();
    await this.watching;
  }

  private async keepWatch(rollCall: RollCall): Promise<void> {
    const { settings, log } = this.backbone;
    while (await sleep(beatMs(settings), true, { signal: this.stopped.signal }).catch(() => false)) {
      rollCall.count();
      for (const role of SERVICE_ROLES) {
        if (!rollCall.isMissing(role)) this.standDown(role);
        else await this.lookAfter(role).catch((err: unknown) => log.error({ err, role }, "could not look at a queue"));
      }
    }
  }

  private async lookAfter(role: ServiceRole): Promise<void> {
    if (this.standIns.has(role)) return;
    const { bus, log } = this.backbone;
    const ids = await bus.unfinished(role);
    if (ids.length === 0) return;
    const waits = MUST_WAIT.includes(role);
    const told = this.told.get(role);
    if (!told) log.warn({ role }, `no process serves this role, so ${waits ? "its jobs wait" : "the conductor does"}`);
    if (waits) {
      const jobs = await bus.jobs(
        role,
        ids.filter((id) => !told?.has(id)),
      );
      await Promise.all(jobs.map((job) => this.tell(job, false)));
      this.told.set(role, new Set(ids));
    } else this.standIns.set(role, await this.host.standIn(role, (job) => this.tell(job, true)));
  }

  private standDown(role: ServiceRole): void {
    this.standIns.get(role)?.();
    this.standIns.delete(role);
    this.told.delete(role);
  }

  private async tell({ runId, agent, number, role }: Job, doneByConductor: boolean): Promise<void> {
    await this.actor.deliver(runId, { type: "role_missing", agent, assignment: number, role, doneByConductor });
  }
}
