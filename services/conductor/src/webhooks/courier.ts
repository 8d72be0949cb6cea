import type { Webhook } from "@tutti/contract";
import type { Api } from "../http/api.ts";
import { skipDeleted } from "../view/stored.ts";
import type { Agenda, Delivery, Entry } from "./agenda.ts";
import { webhookOf } from "./endpoints.ts";
import { bodyOf, messageId, signedHeaders } from "./message.ts";
import { Places } from "./places.ts";

const ANSWER_SECONDS = 15;
/** The pause after each failure, in seconds: 42 hours in all. */
const PAUSES = [1, 5, 30, 120, 600, 1800, 7200, 18_000, 36_000, 86_400];
const UNKNOWN_FOR_MS = 2 * 86_400_000;
const GONE = 410;

const after = (seconds: number): number => Math.round(Date.now() + seconds * 1000 * (1 + Math.random() / 5));

/** When to try again, if at all. */
type Retry = { dueAt: number; failures: number } | undefined;

/** Makes one try at a delivery, and books the next. */
export class Courier {
  private readonly api: Api;
  private readonly agenda: Agenda;
  private readonly signal: AbortSignal;
  private readonly places = new Places();
  private readonly leased = new Set<string>();

  constructor(api: Api, agenda: Agenda, signal: AbortSignal) {
    this.api = api;
    this.agenda = agenda;
    this.signal = signal;
  }

  renewLeases(leaseEnd: number): Promise<void> {
    return this.agenda.putOff([...this.leased], leaseEnd);
  }

  async deliver(entry: Entry<Delivery>): Promise<void> {
    const { id, task } = entry;
    if (this.leased.has(id)) return;
    this.leased.add(id);
    const retry = await this.inTurn(task).finally(() => this.leased.delete(id));
    const next = retry ? [{ id, task: { ...task, failures: retry.failures }, dueAt: retry.dueAt }] : [];
    await this.agenda.replace(entry, next);
  }

  private async inTurn(delivery: Delivery): Promise<Retry> {
    const { tenant, failures } = delivery;
    const webhook = webhookOf(this.api.backbone.settings, tenant, delivery.endpoint);
    // It may be another stack's, which may be started again.
    if (!webhook)
      return Date.parse(delivery.at) + UNKNOWN_FOR_MS < Date.now() ? undefined : { dueAt: after(10), failures };

    const { host } = new URL(webhook.url);
    const retry = await this.places.take(tenant, host, () => this.attempt(delivery, webhook, host));
    return retry === "crowded" ? { dueAt: after(2), failures } : retry;
  }

  private async attempt(delivery: Delivery, { url, secret }: Webhook, host: string): Promise<Retry> {
    const { log } = this.api.backbone;
    const { runId, failures } = delivery;
    // The conductor stopped before its turn came, which is no failure.
    if (this.signal.aborted) return { dueAt: Date.now(), failures };
    const answer = await this.send(delivery, url, secret);
    if (answer === undefined) return undefined;

    // A URL's path may be a secret of its own.
    const about = { runId, webhookId: messageId(delivery), host, answer };
    if (typeof answer === "number" && answer < 300) return void log.info(about, "webhook delivered");
    const pause = answer === GONE ? undefined : PAUSES[failures];
    if (pause === undefined) return void log.error(about, "webhook given up");
    log.warn({ ...about, retrySeconds: pause }, "webhook failed");
    return { dueAt: after(pause), failures: failures + 1 };
  }

  /** The status, or why there was none. Undefined when there is nothing left to tell. */
  private async send(delivery: Delivery, url: string, secret: string): Promise<number | string | undefined> {
    const { actor, backbone } = this.api;
    const { signal } = this;
    const [state, { post }] = await Promise.all([actor.read(delivery.runId), import("@tutti/web/post")]);
    const body = state && (await bodyOf(state, delivery, backbone.runs).catch(skipDeleted));
    if (!body) return undefined;
    const headers = signedHeaders(messageId(delivery), body, secret);
    const { allowedHosts } = backbone.settings;
    return post(url, { body, headers, allowedHosts, seconds: ANSWER_SECONDS, signal }).catch((error: Error) =>
      signal.aborted ? "The conductor stopped." : error.message,
    );
  }
}
