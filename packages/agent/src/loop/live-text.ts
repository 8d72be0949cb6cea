import type { Delta } from "@tutti/contract";
import type { Workbench } from "../host/workbench.ts";
import { turnsTaken } from "./journal.ts";

const BATCH_MS = 40;
const WITHDRAWN = { text: "", withdrawn: true } as const;

/** Passes a reply's text on as it streams, a few words at a time. None of it is stored. */
export class LiveText {
  private readonly bench: Workbench;
  private readonly turn: number;
  private unsent = "";
  private sentAny = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(bench: Workbench, turn: number) {
    this.bench = bench;
    this.turn = turn;
  }

  /** Takes back whatever a process that died had shown of the reply that it was waiting for. */
  static withdrawUnfinished(bench: Workbench): void {
    new LiveText(bench, turnsTaken(bench.journal) + 1).send(WITHDRAWN);
  }

  readonly add = (text: string): void => {
    this.unsent += text;
    this.timer ??= setTimeout(() => this.flush(), BATCH_MS);
  };

  flush(): void {
    const text = this.takeUnsent();
    if (text) this.send({ text: text.toWellFormed() });
  }

  withdraw(): void {
    this.takeUnsent();
    if (this.sentAny) this.send(WITHDRAWN);
  }

  private takeUnsent(): string {
    clearTimeout(this.timer);
    this.timer = undefined;
    const text = this.unsent;
    this.unsent = "";
    return text;
  }

  private send(piece: Pick<Delta["data"], "text" | "withdrawn">): void {
    const { assignment, session, publish } = this.bench;
    this.sentAny = true;
    const data = { ...session.identity, turn: this.turn, ...piece };
    publish({ runId: assignment.runId, type: "delta", at: new Date().toISOString(), data });
  }
}
