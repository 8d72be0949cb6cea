type Waiting<Message, Result> = { message: Message; resolve(result: Result): void; reject(error: unknown): void };

/** A step's events and jobs go to Redis in one script, which must stay short. */
const MOST_AT_ONCE = 64;

/**
 * Messages for one run take turns, so that they do not spoil each other's commits. Those that come together, or while
 * one is being applied, are applied together.
 */
export class Inboxes<Message, Result> {
  private readonly apply: (runId: string, messages: Message[]) => Promise<Result>;
  private readonly byRun = new Map<string, Waiting<Message, Result>[]>();

  constructor(apply: (runId: string, messages: Message[]) => Promise<Result>) {
    this.apply = apply;
  }

  deliver(runId: string, message: Message): Promise<Result> {
    return new Promise((resolve, reject) => {
      const inbox = this.byRun.get(runId) ?? [];
      inbox.push({ message, resolve, reject });
      if (this.byRun.has(runId)) return;
      this.byRun.set(runId, inbox);
      queueMicrotask(() => this.empty(runId, inbox));
    });
  }

  private async empty(runId: string, inbox: Waiting<Message, Result>[]): Promise<void> {
    while (inbox.length > 0) {
      const batch = inbox.splice(0, MOST_AT_ONCE);
      const applied = this.apply(
        runId,
        batch.map(({ message }) => message),
      );
      await Promise.all(batch.map(({ resolve, reject }) => applied.then(resolve, reject)));
    }
    this.byRun.delete(runId);
  }
}
