export type Ending = "done" | "resume" | "revoked";
/** With a `seq`, a client can resume after it. */
export type Outgoing = { json: string; seq?: number };

/** One client of a stream, over a websocket or server-sent events. */
export interface Reader {
  /** Aborted when the client has gone. */
  readonly gone: AbortSignal;
  /** Whether it has not yet taken what it was sent. */
  readonly isBehind: boolean;
  send(message: Outgoing): void;
  /** Resolves once it has taken what it was sent, or has gone. */
  caughtUp(): Promise<void>;
  /** `done`: there is no more. `resume`: the client should connect again. `revoked`: it may not. */
  end(reason: Ending): void;
}
