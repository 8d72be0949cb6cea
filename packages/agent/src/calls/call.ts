import type { ModelError, ModelReply, ModelRequest } from "@tutti/models";

export type Prompt = Pick<ModelRequest, "messages" | "tools"> & {
  /** An upper bound on its tokens. */
  input: number;
  /** The most room that the reply may have, if less than the model allows. */
  output?: number;
  /** With less room than this for the reply, it is not worth sending. */
  floor?: number;
  /** The model's window, if it has turned out smaller than the model says. */
  window?: number;
};
export type Request = Prompt & Pick<ModelRequest, "caller">;

/** `runningLow`: the caps leave room for only a call or two more. */
export type Replied = { kind: "reply"; model: string; reply: ModelReply; tokens: number; runningLow: boolean };
export type Refused = { kind: "refused"; cap: "modelCalls" | "tokens" | "usd" };
/** A `quota` error with an `until` is the tenant's daily cap, which lifts by itself. */
export type Failed = { kind: "failed"; model: string; error: ModelError };
export type CallResult = Replied | Refused | Failed;

/** Room for an edit, or a short report. */
export const OUTPUT_FLOOR = 1024;
/** A longer wait gives the agent's place in this process to another. */
export const LONGEST_WAIT_IN_PLACE_MS = 5000;

export const jittered = (ms: number): number => Math.round(ms * (0.75 + Math.random() / 2));
