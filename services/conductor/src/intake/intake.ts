import { createHash, randomUUID } from "node:crypto";
import { checkPatterns, checkScopes, mcpToolsOfRun } from "@tutti/agent";
import { compileOutputSchema } from "@tutti/agent/output";
import { type Caps, InputError, type RunRequest } from "@tutti/contract";
import type { Models } from "@tutti/models";
import { hasSearch, type Settings } from "@tutti/shared";
import { asSearchable, urlsIn } from "@tutti/web/links";
import { MissingSnapshotError, type SnapshotStore, snapshotFromGit, type TenantSnapshots } from "@tutti/workspace";
import type { RunActor } from "../actor/run-actor.ts";
import { readPlanText } from "../plans/read.ts";
import { carriedDocuments } from "../run/continuing.ts";
import { fingerprint } from "../run/fingerprint.ts";
import { resolvePolicy } from "../run/policy.ts";
import type { NewRun } from "../run/start.ts";
import type { RunState } from "../run/state.ts";
import { withinCeilings } from "./caps.ts";
import { continuationOf } from "./earlier.ts";
import { ModelChooser } from "./models.ts";
import { loadNamedRoles } from "./named-roles.ts";
import { checkProtected, leftOutOf } from "./paths.ts";
import { roomIn } from "./room.ts";

export const RUN_ID = /^run_[0-9a-f]{24}$/;

/** An idempotency key decides the id, so that of two requests with one key, the store takes only the first. */
export const runIdFor = (tenant: string, idempotencyKey: string = randomUUID()): string =>
  `run_${createHash("sha256").update(`${tenant}\n${idempotencyKey}`).digest("hex").slice(0, 24)}`;

type Identity = Pick<NewRun, "id" | "tenant" | "request">;

const setupRefusal = (field: string, cause: string): InputError =>
  InputError.at(field, `${cause} a worker's whole network, so it needs a key with the scope "setup"`, "missing_scope");

/** Turns a request into a stored run, or refuses it with an `InputError` before anything starts. */
export class Intake {
  private readonly settings: Settings;
  private readonly actor: RunActor;
  private readonly snapshots: TenantSnapshots;
  private readonly models: ModelChooser;
  private readonly known: Models;
  private readonly stopping: AbortSignal;

  constructor(settings: Settings, actor: RunActor, snapshots: TenantSnapshots, models: Models, stopping: AbortSignal) {
    this.stopping = stopping;
    this.settings = settings;
    this.actor = actor;
    this.snapshots = snapshots;
    this.known = models;
    this.models = new ModelChooser(settings, models);
  }

  async submit(
    id: string,
    tenant: string,
    request: RunRequest,
    mayRepeat: boolean,
    maySetUp: boolean,
  ): Promise<RunState> {
    const hash = mayRepeat ? fingerprint(request) : undefined;
    const earlier = mayRepeat ? await this.actor.read(id) : undefined;
    if (mayRepeat && !earlier) await this.actor.refuseIfDeleted(id);
    const state =
      earlier ?? (await this.create({ id, tenant, request: hash }, request, maySetUp)) ?? (await this.actor.read(id));
    if (!state || state.request !== hash) {
      throw InputError.at("Idempotency-Key", "was already used for a different request", "idempotency_conflict");
    }
    return state;
  }

  private async create(identity: Identity, asked: RunRequest, maySetUp: boolean): Promise<RunState | undefined> {
    const { from, task = "" } = asked;
    if (asked.setup && !maySetUp) throw setupRefusal("setup", "runs with");
    if (from === undefined) return this.actor.create(await this.prepare(identity, { ...asked, task }, maySetUp));

    const state = RUN_ID.test(from) ? await this.actor.read(from) : undefined;
    if (state?.tenant !== identity.tenant)
      throw InputError.at("from", `there is no run ${JSON.stringify(from)}`, "not_found");
    const { request, caps, earlier, resumes, inherited } = await continuationOf(asked, state, this.actor.runs);
    if (request.setup && !maySetUp) throw setupRefusal("from", "brings that run's setup, which runs with");
    const newRun = await this.prepare(identity, request, maySetUp, caps);
    const planUrls = [...(inherited.planUrls ?? []), ...(newRun.charter.planUrls ?? [])];
    return this.actor.create(
      {
        ...newRun,
        charter: { ...newRun.charter, ...inherited, planUrls, earlier },
        leftOut: state.leftOut,
        earlier: { state, resumes },
      },
      { from, documents: carriedDocuments(state), journals: [] },
    );
  }

  private async prepare(
    identity: Identity,
    request: RunRequest & { task: string },
    maySetUp: boolean,
    inheritedCaps?: Caps,
  ): Promise<NewRun> {
    const { task, acceptance, metadata, setup, checks, protect, changesTests, asOf, authorize, outputSchema } = request;
    const needsFiles = (["checks", "setup", "protect"] as const).find((field) => request[field]?.length);
    if (needsFiles && !request.workspace) throw InputError.at(needsFiles, "needs a workspace");
    checkPatterns(protect, "protect");
    if (outputSchema) await compileOutputSchema(outputSchema);
    const confidential = request.dataSensitivity === "confidential" || undefined;
    const mcp = mcpToolsOfRun(this.settings, { tenant: identity.tenant, confidential }, authorize);
    const { policy, caps: wanted } = resolvePolicy(request, this.settings.presets);
    const caps = withinCeilings(inheritedCaps ?? wanted, request.caps, this.settings.ceilings);
    const plan = typeof request.plan === "string" ? readPlanText(request.plan) : request.plan;
    const models = await this.models.choose(request);
    const snapshots = this.snapshots.of(identity.tenant);
    const snapshot = await this.storeWorkspace(snapshots, request.workspace, identity.id);
    const workspace = snapshot ? await snapshots.open(snapshot) : undefined;
    const named = await loadNamedRoles(this.settings, workspace);
    // The task steers the peer, which has the same network as `setup`, and the operator's keys.
    const hasPeer = Boolean(this.settings.peerCommand && workspace) && !confidential && maySetUp;
    if (plan) checkScopes(plan, workspace, "plan.");
    if (protect && workspace) checkProtected(protect, workspace);
    const charter = {
      task,
      acceptance,
      snapshot,
      leftOut: request.workspace && "leftOut" in request.workspace ? request.workspace.leftOut : undefined,
      setup,
      protect,
      changesTests,
      asOf,
      authorize,
      mcp,
      planUrls: plan && urlsIn(asSearchable(plan), { exactly: true }),
      outputSchema,
      canSearch: hasSearch(this.settings) || undefined,
    };
    return {
      ...identity,
      stack: this.settings.stack,
      charter,
      checks,
      metadata,
      policy,
      caps,
      plan,
      leftOut: leftOutOf(request),
      hasPeer,
      room: await roomIn(this.known, models.models),
      confidential,
      ...named,
      ...models,
    };
  }

  private async storeWorkspace(
    snapshots: SnapshotStore,
    workspace: RunRequest["workspace"],
    runId: string,
  ): Promise<string | undefined> {
    if (!workspace) return undefined;
    if ("files" in workspace)
      return snapshots.putFiles(workspace.files, runId).catch((error: unknown) => {
        if (!(error instanceof InputError)) throw error;
        throw new InputError(
          error.code,
          error.errors.map(({ message }) => ({ field: "workspace.files", message })),
        );
      });
    const options = { allowedHosts: this.settings.allowedHosts, signal: this.stopping };
    const snapshot =
      "git" in workspace
        ? await snapshotFromGit(snapshots, { url: workspace.git, ref: workspace.ref }, options)
        : workspace.snapshot;
    if (await snapshots.retain(snapshot, runId)) return snapshot;
    const { message, code } = new MissingSnapshotError(snapshot);
    throw InputError.at("workspace.snapshot", message, code);
  }
}
