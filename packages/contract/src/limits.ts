const MB = 1024 * 1024;

/** Sizes past which input is refused at once. Each is well above real use. */
export const LIMITS = {
  requestBytes: 32 * MB,
  /** Strings, numbers, lists and objects in a request, all told. */
  requestValues: 250_000,
  nesting: 32,
  taskChars: 1_000_000,
  /** An answer, a report's result, a package's objective or context. */
  longTextChars: 200_000,
  /** A claim, a criterion, a quote. */
  shortTextChars: 10_000,
  nameChars: 100,
  commandChars: 30_000,
  checks: 50,
  /** What people write to one run. */
  messages: 1000,
  pathChars: 4096,
  listItems: 1000,
  planPackages: 2000,
  snapshotFiles: 200_000,
  snapshotBytes: 1024 * MB,
  fileBytes: 16 * MB,
  waitSeconds: 3600,
} as const;
