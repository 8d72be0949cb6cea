/** The keys and channels that several modules share. A run's own are in `store/run-keys.ts`. */
export class Keys {
  readonly prefix: string;

  constructor(prefix: string) {
    this.prefix = prefix;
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

  mailbox(stack: string): string {
    return `${this.prefix}:mailbox:${stack}`;
  }

  coolDowns(stack: string): string {
    return `${this.prefix}:cool-downs:${stack}`;
  }

  get callSlots(): string[] {
    return ["line", "leases", "turns"].map((part) => `${this.prefix}:{call-slots}:${part}`);
  }

  get queues(): string {
    return `${this.prefix}:queue`;
  }

  channel(
    name:
      | "lifecycle"
      | "hidden-lifecycle"
      | "stop"
      | "revoked"
      | "call-slots"
      | `${"events" | "deltas" | "cool-downs" | "roles"}:${string}`,
  ): string {
    return `${this.prefix}:${name}`;
  }
}
