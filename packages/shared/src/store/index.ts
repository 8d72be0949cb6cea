export * from "./agent-session.ts";
export * from "./event-log.ts";
export type { Ledger } from "./ledger.ts";
export * from "./refusals.ts";
export * from "./run-index.ts";
export {
  type Commit,
  type Committed,
  type Inheritance,
  type RunStore,
  type StoredRun,
  TOMBSTONE_DAYS,
  type Tombstone,
} from "./run-store.ts";
