import { createHash } from "node:crypto";
import { type IdGenerator, RandomIdGenerator } from "@opentelemetry/sdk-trace-base";

/** Every process works out a run's trace id and root span id from the run's id, so none travels through the queues. */
export class RunIds implements IdGenerator {
  private readonly random = new RandomIdGenerator();
  private digest: string | undefined;

  /** The span that `start` starts is the run's root. */
  asRoot<Span>(runId: string, start: () => Span): Span {
    this.digest = createHash("sha256").update(runId).digest("hex");
    try {
      return start();
    } finally {
      this.digest = undefined;
    }
  }

  generateTraceId(): string {
    return this.digest?.slice(0, 32) ?? this.random.generateTraceId();
  }

  generateSpanId(): string {
    return this.digest?.slice(32, 48) ?? this.random.generateSpanId();
  }
}
