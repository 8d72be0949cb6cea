import { InputError, type RunRequest } from "@tutti/contract";
import type { Api } from "../http/api.ts";
import { fingerprint } from "../run/fingerprint.ts";
import type { RunState } from "../run/state.ts";
import { Agenda, type Entry, type Watch } from "./agenda.ts";
import { Courier } from "./courier.ts";
import { checkAddress, endpointsOf } from "./endpoints.ts";
import { look, nextLookAt } from "./look.ts";

const TICK_MS = 1000;
const LEASE_MS = 5000;
const AT_ONCE = 200;
/** For a one-off stack, which stops as soon as its run has ended. It is within the time that any stop is given. */
const LAST_TRIES_MS = 1800;

type NewRun = { id: string; tenant: string; request: RunRequest; mayRepeat: boolean };

/** Tells webhooks of the runs that wait and end. A run that has none is never seen here. */
export class Webhooks {
  private readonly api: Api;
  private readonly agenda: Agenda;
  private readonly courier: Courier;
  private readonly cutOff = new AbortController();
  private readonly watched = new Map<string, () => void>();
  private readonly work = new Set<Promise<void>>();
  private readonly ticker: NodeJS.Timeout;

  constructor(api: Api) {
    this.api = api;
    this.agenda = new Agenda(api.backbone);
    this.courier = new Courier(api, this.agenda, this.cutOff.signal);
    this.ticker = setInterval(() => api.backbone.redis.status === "ready" && this.tick(), TICK_MS);
  }

  /** Submits a run. Its watch is stored first, so that no crash leaves the run without it. */
  async watching(
    { id: runId, tenant, request, mayRepeat }: NewRun,
    submit: () => Promise<RunState>,
  ): Promise<RunState> {
    const { actor, backbone } = this.api;
    const endpoints = endpointsOf(backbone.settings, tenant, request.webhook);
    if (endpoints.length === 0 || (mayRepeat && (await actor.read(runId)))) return submit();
    if (request.webhook) await checkAddress(request.webhook, backbone.settings);

    const since = Date.now();
    const hash = mayRepeat ? fingerprint(request) : undefined;
    const task: Watch = { kind: "watch", runId, tenant, request: hash, endpoints, since, after: 0 };
    // Of two requests with one idempotency key, the one that loses must not take the other's watch.
    const entry = { id: `${runId}.${hash ?? ""}`, task };
    await this.agenda.add({ ...entry, dueAt: nextLookAt(task, since) });
    this.listen(entry);
    try {
      return await submit();
    } catch (error) {
      if (error instanceof InputError && !(await actor.read(runId))) {
        this.stopListening(entry.id);
        await this.agenda.replace(entry, []);
      }
      throw error;
    }
  }

  /** Gives what is under way a moment to end. The rest is left to the next conductor on this Redis. */
  async stop(): Promise<void> {
    clearInterval(this.ticker);
    for (const id of this.watched.keys()) this.stopListening(id);
    const timer = setTimeout(() => this.cutOff.abort(), LAST_TRIES_MS);
    while (this.work.size > 0) await Promise.all(this.work);
    clearTimeout(timer);
  }

  private tick(): void {
    this.begin(this.courier.renewLeases(Date.now() + LEASE_MS));
    this.begin(this.takeDue());
  }

  private async takeDue(): Promise<void> {
    for (let hasMore = true; hasMore && !this.cutOff.signal.aborted; ) {
      const now = Date.now();
      const due = await this.agenda.claim(now, now + LEASE_MS, AT_ONCE);
      for (const { id, task } of due)
        this.begin(task.kind === "watch" ? this.update({ id, task }) : this.courier.deliver({ id, task }));
      hasMore = due.length === AT_ONCE;
    }
  }

  private async update(entry: Entry<Watch>): Promise<void> {
    const next = await look(this.api, entry);
    // Another look came first, and may have seen less.
    if (!(await this.agenda.replace(entry, next))) return this.refresh(entry.id);
    if (next.some(({ id }) => id === entry.id)) this.listen(entry);
    else this.stopListening(entry.id);
    if (next.some(({ task }) => task.kind === "delivery")) await this.takeDue();
  }

  private async refresh(id: string): Promise<void> {
    const task = (await this.agenda.read(id))?.task;
    if (task?.kind === "watch") await this.update({ id, task });
    else this.stopListening(id);
  }

  /** A short cut: the watch falls due in any case. */
  private listen({ id, task }: Entry<Watch>): void {
    const { lifecycle, stopping } = this.api;
    if (this.watched.has(id) || stopping.aborted) return;
    // A conductor that stops wakes every watcher, with no news.
    const wake = (): void => void (stopping.aborted || this.begin(this.refresh(id)));
    this.watched.set(id, lifecycle.watch(task.runId, wake));
  }

  private stopListening(id: string): void {
    this.watched.get(id)?.();
    this.watched.delete(id);
  }

  /** What fails here falls due again when its lease ends. */
  private begin(work: Promise<void>): void {
    const done = work
      .catch((err: unknown) => this.api.backbone.log.warn({ err }, "a webhook could not be seen to yet"))
      .finally(() => this.work.delete(done));
    this.work.add(done);
  }
}
