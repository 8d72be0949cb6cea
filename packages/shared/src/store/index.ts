export * from "./agent-session.ts";
export * from "./event-log.ts";
export type { Ledger } from "./ledger.ts";
export * from "./run-index.ts";
export type { Commit, RunStore, StoredRun } from "./run-store.ts";
