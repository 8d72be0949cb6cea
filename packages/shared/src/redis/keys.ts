/** Every key and channel in one place. A run's keys share a hash tag, so that one script can change them together. */
export class Keys {
  readonly prefix: string;

  constructor(prefix: string) {
    this.prefix = prefix;
  }

  /** In the order in which the scripts take them. */
  ofRun(runId: string): [state: string, events: string, documents: string, ledger: string] {
    const run = `${this.prefix}:run:{${runId}}`;
    return [`${run}:state`, `${run}:events`, `${run}:documents`, `${run}:ledger`];
  }

  journal(runId: string, agent: string): string {
    return `${this.prefix}:run:{${runId}}:journal:${agent}`;
  }

  /** The contents that the run's builders wrote, and its patches. */
  blobs(runId: string): string {
    return `${this.prefix}:run:{${runId}}:blobs`;
  }

  /** The prefix of all that a tenant has apart from its runs. */
  tenant(tenant: string): string {
    return `${this.prefix}:tenant:${tenant}`;
  }

  runs(tenant: string): string {
    return `${this.tenant(tenant)}:runs`;
  }

  visits(stack: string): string {
    return `${this.prefix}:visits:${stack}`;
  }

  coolDowns(stack: string): string {
    return `${this.prefix}:cool-downs:${stack}`;
  }

  get callSlots(): [line: string, leases: string] {
    return [`${this.prefix}:{call-slots}:line`, `${this.prefix}:{call-slots}:leases`];
  }

  get queues(): string {
    return `${this.prefix}:queue`;
  }

  channel(
    name:
      | "lifecycle"
      | "hidden-lifecycle"
      | "stop"
      | "deleted"
      | "revoked"
      | "call-slots"
      | `${"events" | "deltas" | "cool-downs" | "roles"}:${string}`,
  ): string {
    return `${this.prefix}:${name}`;
  }
}
