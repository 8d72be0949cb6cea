import { type Model, type ModelError, outputWithin } from "@tutti/models";
import { redact } from "@tutti/shared";
import type { Prompt } from "../calls/call.ts";
import type { Workbench } from "../host/workbench.ts";
import { inputBound, messagesOf } from "../loop/conversation.ts";
import { turnsTaken } from "../loop/journal.ts";
import { readHistory } from "../tools/read-file.ts";
import type { Tool } from "../tools/tool.ts";
import { fitInto } from "./fit.ts";
import { Gauge } from "./gauge.ts";
import { hidesAnything, viewOf } from "./view.ts";
import { windowAfter } from "./windows.ts";

/** Not even the agent's instructions and tools fit. */
export class WindowTooSmall extends Error {}

/** Makes an agent's requests, each within its model's window. Whatever it hides for that, it journals first. */
export class Context {
  private readonly bench: Workbench;
  private readonly system: string;
  private readonly ownTools: Tool[];
  /** The window that the last request was made for. */
  private last: { model: string; window: number } | undefined;
  /** What the refusals since the last reply have taught, by model. */
  private readonly lessons = new Map<string, { window: number; stated: number | undefined; refusal: string }>();

  constructor(bench: Workbench, tools: Tool[], outside: Tool[]) {
    this.bench = bench;
    this.system = redact(bench.persona.prompt);
    this.ownTools = [...tools, ...outside];
    // An outside tool's output may be cut short in any window.
    if (outside.length > 0 && this.lacksReader()) this.ownTools.push(readHistory);
  }

  /** An agent that reads no files is given the means to read what is hidden from it, once something is. */
  get tools(): Tool[] {
    return this.lacksReader() && this.bench.journal.some(hidesAnything)
      ? [...this.ownTools, readHistory]
      : this.ownTools;
  }

  windowOf(model: Model): number {
    const { workplace, assignment, journal } = this.bench;
    return Math.min(
      workplace.windows.of(assignment.tenant, model, journal),
      this.lessons.get(model.name)?.window ?? Infinity,
    );
  }

  /** Throws `WindowTooSmall`. */
  promptFor(model: Model): Prompt {
    const window = this.windowOf(model);
    const budget = window - outputWithin(model.maxOutputTokens, window);
    this.last = { model: model.name, window };
    const prompt = this.promptOf(model, window);
    // A token for each byte is a bound that spares most turns the cost of an estimate.
    const surelyFits = window === Infinity || Buffer.byteLength(JSON.stringify(prompt)) <= budget;
    return !surelyFits && this.shrink(model, window, budget) ? this.promptOf(model, window) : prompt;
  }

  /** The last request was refused for its size, so the next will be smaller. */
  noteRefusal(error: ModelError): void {
    if (!this.last) return;
    const { model, window } = this.last;
    const { journal } = this.bench;
    const tokens = new Gauge(journal, model, this.bytesWith(this.tools)).tokens(journal);
    this.lessons.set(model, {
      window: windowAfter(error, window, tokens),
      stated: error.contextWindow,
      refusal: error.message,
    });
  }

  /** Other agents learn of a window only once it has worked, so that one odd request cannot starve them all. */
  noteReply(model: string): void {
    const lesson = this.lessons.get(model);
    if (!lesson) return;
    this.lessons.delete(model);
    this.bench.workplace.windows.remember(this.bench.assignment.tenant, model, lesson.stated ?? lesson.window);
    this.bench.record({ kind: "fit", model, window: lesson.window, gaps: {} });
  }

  private promptOf({ name }: Model, window: number): Prompt {
    const { tools } = this;
    const view = viewOf(this.bench.journal);
    return {
      messages: messagesOf(this.system, view, name),
      tools: tools.map(({ spec }) => spec),
      input: inputBound(this.bytesWith(tools), view, name),
      window,
    };
  }

  /** Says whether anything had to be hidden. */
  private shrink({ name }: Model, window: number, budget: number): boolean {
    const { journal, record, session } = this.bench;
    const tokensBefore = new Gauge(journal, name, this.bytesWith(this.tools)).tokens(journal);
    if (tokensBefore <= budget) return false;

    const tools = this.lacksReader() ? [...this.ownTools, readHistory] : this.ownTools;
    const gauge = new Gauge(journal, name, this.bytesWith(tools));
    const cuts = fitInto(journal, gauge, budget, tools.length > this.tools.length);
    if (!cuts) {
      const tooSmall = `A window of ${window} tokens leaves ${name} no room to work in, since this agent's instructions and tools take about ${gauge.fixed}.`;
      throw new WindowTooSmall([this.lessons.get(name)?.refusal, tooSmall].filter(Boolean).join(" "));
    }
    record({ kind: "fit", model: name, window, ...cuts });
    const data = {
      ...session.identity,
      turn: turnsTaken(journal) + 1,
      tokensBefore,
      tokensAfter: gauge.tokens(journal),
    };
    if (cuts.restart) session.emit({ type: "context.compacted", data });
    return true;
  }

  private lacksReader(): boolean {
    return !this.ownTools.some(({ spec }) => spec.name === readHistory.spec.name);
  }

  private bytesWith(tools: Tool[]): number {
    return tools.reduce((sum, { bytes }) => sum + bytes, Buffer.byteLength(this.system));
  }
}
