/** The assignment was cancelled, or another process took it over. */
export class Fenced extends Error {
  constructor() {
    super("This process no longer holds the agent.");
    this.name = "Fenced";
  }
}

/** The run was deleted while it was being read. */
export class RunDeleted extends Error {
  constructor(runId: string) {
    super(`The run ${runId} was deleted.`);
    this.name = "RunDeleted";
  }
}
