import type { Backbone } from "@tutti/shared";
import type { TenantSnapshots } from "@tutti/workspace";
import type {
  FastifyBaseLogger,
  FastifyInstance,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from "fastify";
import type { ZodTypeProvider } from "fastify-type-provider-zod";
import { z } from "zod";
import type { RunActor } from "../actor/run-actor.ts";
import type { Lifecycle } from "../feed/lifecycle.ts";
import { type Intake, RUN_ID } from "../intake/intake.ts";
import type { RunState } from "../run/state.ts";
import type { Caller } from "./caller.ts";
import { HttpError } from "./problems.ts";

export type App = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypeProvider
>;

/** What the routes work with. */
export type Api = {
  backbone: Backbone;
  actor: RunActor;
  intake: Intake;
  snapshots: TenantSnapshots;
  lifecycle: Lifecycle;
  /** Aborted when the conductor stops, so that no request is left waiting. */
  stopping: AbortSignal;
};

export const RunParams = z.object({ id: z.string() });
export type RunRequested = { caller: Caller; params: { id: string } };

/** The run that a request names. Another tenant's is as absent as one that never was. */
export async function findRun({ actor }: Api, { caller, params: { id } }: RunRequested): Promise<RunState> {
  const state = RUN_ID.test(id) ? await actor.read(id) : undefined;
  if (state?.tenant !== caller.tenant) throw new HttpError(404, "not_found", `There is no run ${JSON.stringify(id)}.`);
  return state;
}
