import type { Client } from "@tutti/client";
import type { Run, RunRequest } from "@tutti/contract";

/** The folder that `tutti mcp` was started for. Over HTTP there is none, so no request can name a path. */
export type Folder = {
  upload(client: Client): Promise<RunRequest["workspace"]>;
  /** Says what was done, or throws why nothing was. */
  apply(client: Client, run: Run, options: { partial?: boolean; signal: AbortSignal }): Promise<string>;
};

/** What the tools need of the program that serves them. */
export type Host = {
  connect(): Promise<Client>;
  folder?: Folder;
  /** For a live run: what to do about it, if no process works on it. */
  whyStalled?(client: Client, run: Run): Promise<string | undefined>;
  /** Aborted when waits must end. */
  stopping?: AbortSignal;
};
