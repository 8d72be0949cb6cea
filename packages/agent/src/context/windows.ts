import type { Model, ModelError } from "@tutti/models";
import type { Entry } from "../loop/journal.ts";

/** After this a model is taken at its word again: its server may have been given a larger window. */
const REMEMBERED_MS = 3_600_000;
/** A refusal that names no size first takes the window down to this at the least, which also lowers the output limit. */
const SMALL_WINDOW = 8000;
const STEP_DOWN = 0.75;

/**
 * The windows that this process has found out the hard way, so that its other agents need not. What is learned depends
 * on what was sent, so each tenant learns for itself.
 */
export class LearnedWindows {
  private readonly windows = new Map<string, { tokens: number; until: number }>();

  remember(tenant: string, model: string, tokens: number): void {
    this.windows.set(`${tenant} ${model}`, { tokens, until: Date.now() + REMEMBERED_MS });
  }

  /** The smallest window that the model, this process or the agent's own journal knows of. */
  of(tenant: string, { name, contextWindow = Infinity }: Model, journal: readonly Entry[]): number {
    const learned = this.windows.get(`${tenant} ${name}`);
    const fit = journal.findLast((entry) => entry.kind === "fit" && entry.model === name);
    return Math.min(
      contextWindow,
      learned && learned.until > Date.now() ? learned.tokens : Infinity,
      fit?.kind === "fit" ? fit.window : Infinity,
    );
  }
}

/** The window to try next, once a request of about `tokens` that was made for `window` has been refused. */
export function windowAfter({ contextWindow }: ModelError, window: number, tokens: number): number {
  if (contextWindow !== undefined && contextWindow < window) return contextWindow;
  return Math.floor(Math.min(window * STEP_DOWN, Math.max(SMALL_WINDOW, tokens * STEP_DOWN)));
}
