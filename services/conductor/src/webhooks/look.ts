import { GIT_FETCH_SECONDS, WEBHOOK_EVENTS } from "@tutti/contract";
import type { Api } from "../http/api.ts";
import { pickEvents } from "../view/stored.ts";
import type { Booking, Entry, Notice, Watch } from "./agenda.ts";

const LONGEST_INTAKE_MS = 2 * GIT_FETCH_SECONDS * 1000;

const isNotice = <Told extends { type: string }>(event: Told): event is Told & Pick<Notice, "type"> =>
  WEBHOOK_EVENTS.some((type) => type === event.type);

/** Only a lost announcement or a dead conductor makes a look find anything, so an old run gets few. */
export const nextLookAt = ({ since }: Watch, now: number): number =>
  now + Math.min(Math.max((now - since) / 2, 2000), 30_000);

/**
 * What takes a watch's place: a delivery for each notice since the last look, and the watch itself while the run is
 * live. The run's log is the outbox, so nothing is lost between its commit and this.
 */
export async function look({ actor, backbone }: Api, { id, task: watch }: Entry<Watch>): Promise<Booking[]> {
  const { runId, tenant } = watch;
  const { runs } = backbone;
  const state = await actor.read(runId);
  const now = Date.now();
  const again = (after: number): Booking => ({ id, task: { ...watch, after }, dueAt: nextLookAt(watch, now) });
  if (!state) return now - watch.since > LONGEST_INTAKE_MS || (await runs.tombstone(runId)) ? [] : [again(0)];
  if (state.request !== watch.request) return [];

  const { events, last } = await pickEvents(runs, runId, isNotice, watch.after);
  const notices = events.filter(isNotice).map(({ type, seq, at }) => ({ type, seq, at }));
  const deliveries = notices.flatMap((notice) =>
    watch.endpoints.flatMap((endpoint, place): Booking[] => {
      if (endpoint.events?.includes(notice.type) === false) return [];
      const task = { kind: "delivery", runId, tenant, endpoint, failures: 0, ...notice } as const;
      return [{ id: `${runId}.${notice.seq}.${notice.type}.${place}`, task, dueAt: now }];
    }),
  );
  if (notices.at(-1)?.type === "run.finished") return deliveries;
  // A failover can lose the log's tail, which leaves the watch ahead of the run's end.
  return [...deliveries, again(state.end ? 0 : last)];
}
