import { createHash, randomUUID } from "node:crypto";
import { checkScopes } from "@tutti/agent";
import { InputError, type RunRequest } from "@tutti/contract";
import type { Models } from "@tutti/models";
import type { Settings } from "@tutti/shared";
import { MissingSnapshotError, type SnapshotStore } from "@tutti/workspace";
import type { RunActor } from "../actor/run-actor.ts";
import { fingerprint } from "../run/fingerprint.ts";
import { resolvePolicy } from "../run/policy.ts";
import type { Submission } from "../run/start.ts";
import type { RunState } from "../run/state.ts";
import { withinCeilings } from "./caps.ts";
import { ModelChooser } from "./models.ts";
import { readPlanText } from "./plan-text.ts";

export const RUN_ID = /^run_[0-9a-f]{24}$/;

/** An idempotency key decides the id, so that of two requests with one key, the store takes only the first. */
export const runIdFor = (idempotencyKey: string = randomUUID()): string =>
  `run_${createHash("sha256").update(idempotencyKey).digest("hex").slice(0, 24)}`;

/** Turns a request into a stored run, or refuses it with an `InputError` before anything starts. */
export class Intake {
  private readonly settings: Settings;
  private readonly actor: RunActor;
  private readonly snapshots: SnapshotStore;
  private readonly models: ModelChooser;

  constructor(settings: Settings, actor: RunActor, snapshots: SnapshotStore, models: Models) {
    this.settings = settings;
    this.actor = actor;
    this.snapshots = snapshots;
    this.models = new ModelChooser(settings, models);
  }

  async submit(id: string, request: RunRequest, mayRepeat: boolean): Promise<RunState> {
    const hash = mayRepeat ? fingerprint(request) : undefined;
    const earlier = mayRepeat ? await this.actor.read(id) : undefined;
    const state =
      earlier ??
      (await this.actor.create({ id, request: hash, ...(await this.prepare(request)) })) ??
      (await this.actor.read(id));
    if (!state || state.request !== hash) {
      throw InputError.at("Idempotency-Key", "was already used for a different request", "idempotency_conflict");
    }
    return state;
  }

  private async prepare(request: RunRequest): Promise<Omit<Submission, "id">> {
    const { task, acceptance, metadata } = request;
    const { policy, caps: wanted } = resolvePolicy(request);
    const caps = withinCeilings(wanted, request.caps, this.settings.ceilings);
    const plan = typeof request.plan === "string" ? readPlanText(request.plan) : request.plan;
    const models = await this.models.choose(request);
    const snapshot = await this.storeWorkspace(request.workspace);
    if (plan) checkScopes(plan, snapshot ? await this.snapshots.open(snapshot) : undefined, "plan.");
    return { stack: this.settings.stack, task, acceptance, metadata, policy, caps, plan, snapshot, ...models };
  }

  private async storeWorkspace(workspace: RunRequest["workspace"]): Promise<string | undefined> {
    if (!workspace) return undefined;
    if ("files" in workspace) return this.snapshots.putFiles(workspace.files);
    if (await this.snapshots.retain(workspace.snapshot)) return workspace.snapshot;
    const { message, code } = new MissingSnapshotError(workspace.snapshot);
    throw InputError.at("workspace.snapshot", message, code);
  }
}
