import { createHash } from "node:crypto";
import { stringify as stableJson } from "safe-stable-stringify";
import { framed } from "../brief/frame.ts";
import { bullets } from "../brief/letter.ts";
import { Series } from "../host/series.ts";
import type { Workbench } from "../host/workbench.ts";

type Effect = { by: string; call: string; hash: string };

const MOST_TOLD = 30;

const hashOf = (tool: string, input: object): string =>
  createHash("sha256")
    .update(stableJson([tool, input]))
    .digest("hex");

/**
 * The gated calls that have been sent for one piece of work. A takeover, a batch that is redone and a continued run each
 * give it to an agent with an empty journal, which would otherwise make them all again.
 */
export class Effects {
  private readonly series: Series<Effect>;
  private readonly self: string;
  private readonly sent: Effect[] = [];

  private constructor({ workplace, assignment: { runId, agent, package: pkg } }: Workbench) {
    this.series = new Series(workplace.backbone.runs, runId, "effect", pkg ? `package ${pkg.id}` : agent);
    this.self = `${runId} ${agent}`;
  }

  static async of(bench: Workbench): Promise<Effects> {
    const effects = new Effects(bench);
    effects.sent.push(...(await effects.series.all()));
    return effects;
  }

  /** What an agent is told before its first turn, if anything. */
  describe(): string | undefined {
    const calls = this.ofOthers().map(({ call }) => call);
    if (calls.length === 0) return undefined;
    const which = calls.length > MOST_TOLD ? `${calls.length} calls, of which these were the last` : "these calls";
    return `An earlier try at this work already sent ${which}. They may have taken effect, so do not simply repeat them.\n${framed(bullets(calls.slice(-MOST_TOLD)))}`;
  }

  wasSentByAnother(tool: string, input: object): boolean {
    const wanted = hashOf(tool, input);
    return this.ofOthers().some(({ hash }) => hash === wanted);
  }

  /** Before the call is sent, so that no crash can lose it. */
  async note(tool: string, input: object, target: string): Promise<void> {
    const effect = { by: this.self, call: `${tool} ${target}`, hash: hashOf(tool, input) };
    await this.series.put(this.sent.length, effect);
    this.sent.push(effect);
  }

  private ofOthers(): Effect[] {
    return this.sent.filter(({ by }) => by !== this.self);
  }
}
