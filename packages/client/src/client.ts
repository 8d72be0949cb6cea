import {
  type AgentRecord,
  type ApiKey,
  type ApprovalRequest,
  type BlobBatch,
  type Checkup,
  type CheckupRequest,
  type Claim,
  type ClaimList,
  type Delta,
  type Event,
  type FleetStatus,
  GIT_FETCH_SECONDS,
  type Identity,
  isFinal,
  type KeyList,
  type KeyRequest,
  type NewApiKey,
  type PlanFormat,
  type Policy,
  type Run,
  type RunChanges,
  type RunList,
  type RunRequest,
  type RunStatus,
  type SignInCode,
  type SnapshotManifest,
  type SnapshotUpload,
  type StoredPage,
} from "@tutti/contract";
import { ProblemError } from "./errors.ts";
import { type EventOptions, eventPage, followEvents, followLifecycle, type ViewOptions } from "./events.ts";
import { type ClientOptions, Http } from "./http.ts";

export type CallOptions = { signal?: AbortSignal };

export type ListOptions = CallOptions & { limit?: number; cursor?: string; status?: RunStatus[]; search?: string };

const runPath = (id: string): string => `/v1/runs/${encodeURIComponent(id)}`;

/** Not `randomUUID`, which browsers withhold from pages served over plain HTTP. */
export const randomKey = (): string => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** The full view takes the scope `routing`, so it is asked for only where the run's policy calls for it. */
function unhidden<Body>(ask: (view?: "full") => Promise<Body>): Promise<Body> {
  return ask().catch((error: unknown) => {
    if (error instanceof ProblemError && error.code === "routing_hidden") return ask("full");
    throw error;
  });
}

/** Calls throw a `ProblemError` when they are refused, and a `ConnectionError` when an outage outlasts the retries. */
export class Client {
  readonly #http: Http;

  constructor(options: ClientOptions) {
    this.#http = new Http(options);
  }

  get url(): string {
    return this.#http.url;
  }

  /** Resolves if a conductor answers at the URL. */
  async ping({ signal }: CallOptions = {}): Promise<void> {
    await this.#http.retrying({ path: "/healthz", signal });
  }

  /** Makes one run, however often the request has to be sent. */
  submit(request: RunRequest, options: CallOptions & { idempotencyKey?: string } = {}): Promise<Run> {
    const headers = { "idempotency-key": options.idempotencyKey ?? randomKey() };
    const workSeconds = request.workspace && "git" in request.workspace ? GIT_FETCH_SECONDS : 0;
    const { signal } = options;
    return this.#http.retrying({ method: "POST", path: "/v1/runs", json: request, headers, workSeconds, signal });
  }

  get(id: string, { signal, view }: ViewOptions = {}): Promise<Run> {
    return this.#http.retrying({ path: runPath(id), query: { view }, signal });
  }

  /** The run, once it has ended or waits for a person. */
  async wait(id: string, { signal }: CallOptions = {}): Promise<Run> {
    const query = { wait: Math.ceil(this.#http.silenceSeconds / 2) };
    for (;;) {
      const run = await this.#http.retrying<Run>({ path: runPath(id), query, signal });
      if (isFinal(run.status) || run.status === "waiting") return run;
    }
  }

  /** One page, newest first. With a filter it may be short or empty, and still have a `next`. */
  list({ signal, status, ...query }: ListOptions = {}): Promise<RunList> {
    return this.#http.retrying({ path: "/v1/runs", query: { ...query, status: status?.join(",") }, signal });
  }

  cancel(id: string, { signal }: CallOptions = {}): Promise<Run> {
    return this.#http.retrying({ method: "POST", path: `${runPath(id)}/cancel`, signal });
  }

  /** Deletes a run that has ended. */
  delete(id: string, { signal }: CallOptions = {}): Promise<void> {
    return this.#http.remove(runPath(id), signal);
  }

  /** Answers a question or steers a live run. It is sent once only, since the lead would read a second copy too. */
  reply(id: string, text: string, { signal }: CallOptions = {}): Promise<Run> {
    return this.#http.once({ method: "POST", path: `${runPath(id)}/messages`, json: { text }, signal });
  }

  /** Decides on the plan that the run waits with. `approval` is its `waiting.approval`. */
  decide(id: string, approval: string, decision: ApprovalRequest, { signal }: CallOptions = {}): Promise<Run> {
    const path = `${runPath(id)}/approvals/${encodeURIComponent(approval)}`;
    return this.#http.retrying({ method: "POST", path, json: decision, signal });
  }

  /** The plan that the run waits with, or else the one in force, even where the policy hides it. */
  plan(id: string, { signal, format }: CallOptions & { format?: PlanFormat } = {}): Promise<string> {
    return this.#text(`${runPath(id)}/plan`, { format }, signal);
  }

  /** The closing report that the run's policy shows, or another one, even where the policy hides that. */
  report(id: string, { signal, format }: CallOptions & { format?: Policy["shows"] } = {}): Promise<string> {
    return this.#text(`${runPath(id)}/report`, { format }, signal);
  }

  export(id: string, name: "PLAN.md" | "PROGRESS.md", { signal }: CallOptions = {}): Promise<string> {
    return this.#text(`${runPath(id)}/exports/${name}`, {}, signal);
  }

  async #text(path: string, query: Record<string, string | undefined>, signal?: AbortSignal): Promise<string> {
    return new TextDecoder().decode(
      await unhidden((view) => this.#http.download({ path, query: { ...query, view }, signal })),
    );
  }

  /** The run's model replies, as the `replay/FILE` model reads them. */
  recording(id: string, { signal }: CallOptions = {}): Promise<unknown> {
    return unhidden((view) => this.#http.retrying({ path: `${runPath(id)}/recording`, query: { view }, signal }));
  }

  /** What one agent was told, did and handed in. Long texts are cut, except in the one `step` that is asked for. */
  record(id: string, agent: string, { signal, ...query }: ViewOptions & { step?: number } = {}): Promise<AgentRecord> {
    return this.#http.retrying({ path: `${runPath(id)}/record`, query: { ...query, agent }, signal });
  }

  /** The claims of a run that has ended, each with its receipt or the reason why it has none. */
  async claims(id: string, { signal, view }: ViewOptions = {}): Promise<Claim[]> {
    return (await this.#http.retrying<ClaimList>({ path: `${runPath(id)}/claims`, query: { view }, signal })).claims;
  }

  /** What the run changed, as `git apply` takes it. Refused with `no_patch` if it changed nothing. */
  patch(id: string, { signal }: CallOptions = {}): Promise<Uint8Array> {
    return this.#http.download({ path: `${runPath(id)}/patch`, signal });
  }

  /** The same as whole files, whose contents `blob` gives. */
  changes(id: string, { signal }: CallOptions = {}): Promise<RunChanges> {
    return this.#http.retrying({ path: `${runPath(id)}/changes`, signal });
  }

  blob(id: string, hash: string, { signal }: CallOptions = {}): Promise<Uint8Array> {
    return this.#http.download({ path: `${runPath(id)}/blobs/${encodeURIComponent(hash)}`, signal });
  }

  /** Names a workspace's files. The answer lists the contents that the conductor still needs from `putBlobs`. */
  putManifest(manifest: SnapshotManifest, { signal }: CallOptions = {}): Promise<SnapshotUpload> {
    return this.#http.retrying({ method: "POST", path: "/v1/snapshots", json: manifest, signal });
  }

  async putBlobs(batch: BlobBatch, { signal }: CallOptions = {}): Promise<void> {
    await this.#http.retrying({ method: "POST", path: "/v1/snapshots/blobs", json: batch, signal });
  }

  /** A web page as the run fetched it. */
  page(id: string, url: string, { signal }: CallOptions = {}): Promise<StoredPage> {
    return this.#http.retrying({ path: `${runPath(id)}/pages`, query: { url }, signal });
  }

  /** The tenant's, today. */
  spend({ signal }: CallOptions = {}): Promise<FleetStatus["spend"][number]> {
    return this.#http.retrying({ path: "/v1/spend", signal });
  }

  /** The live processes and the queues. */
  fleet({ signal }: CallOptions = {}): Promise<FleetStatus> {
    return this.#http.retrying({ path: "/v1/fleet", signal });
  }

  /** For an admin: has the conductor examine its fleet and try its models, which costs a few calls to each. */
  checkUp(request: CheckupRequest, { signal }: CallOptions = {}): Promise<Checkup> {
    return this.#http.once({ method: "POST", path: "/v1/fleet/checkup", json: request, workSeconds: 900, signal });
  }

  /** For an admin. It is sent once only, since a second copy would make a key that nobody holds. */
  createKey(request: KeyRequest, { signal }: CallOptions = {}): Promise<NewApiKey> {
    return this.#http.once({ method: "POST", path: "/v1/keys", json: request, signal });
  }

  async listKeys({ signal, tenant }: CallOptions & { tenant?: string } = {}): Promise<ApiKey[]> {
    return (await this.#http.retrying<KeyList>({ path: "/v1/keys", query: { tenant }, signal })).keys;
  }

  revokeKey(id: string, { signal }: CallOptions = {}): Promise<void> {
    return this.#http.remove(`/v1/keys/${encodeURIComponent(id)}`, signal);
  }

  identity({ signal }: CallOptions = {}): Promise<Identity> {
    return this.#http.retrying({ path: "/v1/session", signal });
  }

  /** In a browser: trades a token or a sign-in code for a cookie. */
  signIn(token: string, { signal }: CallOptions = {}): Promise<Identity> {
    const headers = { authorization: `Bearer ${token}` };
    return this.#http.once({ method: "POST", path: "/v1/session", headers, signal });
  }

  signOut({ signal }: CallOptions = {}): Promise<void> {
    return this.#http.retrying({ method: "DELETE", path: "/v1/session", signal });
  }

  /** A code that signs one browser in as this caller, within five minutes. */
  signInCode({ signal }: CallOptions = {}): Promise<SignInCode> {
    return this.#http.retrying({ method: "POST", path: "/v1/session/codes", signal });
  }

  /** The events that are stored by now. */
  async history(id: string, options: ViewOptions = {}): Promise<Event[]> {
    const events: Event[] = [];
    for (let after = 0; ; ) {
      const page = await eventPage(this.#http, runPath(id), after, options);
      events.push(...page.events);
      if (page.events.length === 0 || events.at(-1)?.type === "run.finished") return events;
      after = page.next;
    }
  }

  /** Each run of the tenant that starts, waits, goes on or ends from now on. Some may be missed before a "connected". */
  lifecycle(options: ViewOptions = {}): AsyncGenerator<Event | "connected"> {
    return followLifecycle(this.#http, options);
  }

  /** Replays the run's events and follows them to `run.finished`, reconnecting from the last `seq` by itself. */
  events(id: string, options?: EventOptions & { deltas?: false }): AsyncGenerator<Event>;
  events(id: string, options: EventOptions): AsyncGenerator<Event | Delta>;
  events(id: string, options: EventOptions = {}): AsyncGenerator<Event | Delta> {
    return followEvents(this.#http, runPath(id), options);
  }
}
