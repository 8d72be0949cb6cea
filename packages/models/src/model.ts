import type { LanguageModelV3FunctionTool, LanguageModelV3Message } from "@ai-sdk/provider";

export type Message = LanguageModelV3Message;
export type AssistantContent = Extract<Message, { role: "assistant" }>["content"];
export type ToolSpec = LanguageModelV3FunctionTool;

export type ModelRequest = {
  /** Who is asking. `manual` names its files by it, and `replay` matches on agent and turn (from 1). */
  caller: { runId: string; agent: string; turn: number };
  messages: Message[];
  tools: ToolSpec[];
  maxOutputTokens: number;
};

export type CallOptions = { signal: AbortSignal; onText?: (text: string) => void };

/** `input` includes cached tokens, and `output` includes reasoning. */
export type TokenUsage = { input: number; output: number; cacheRead: number; cacheWrite: number };

/** Plain data that survives JSON, with every string well formed. */
export type ModelReply = {
  /**
   * The assistant's message, fit to be sent back as it is, signatures and reasoning included. Every tool call has an
   * id that no other call in the conversation has, and an object as its input.
   */
  content: AssistantContent;
  /** For each call whose arguments could not be read or were cut off: its id, and why. Its input is `{}`. */
  brokenCalls?: Record<string, string>;
  /** `length`: the output limit cut the reply. `refused`: a content filter did. */
  finish: "stop" | "length" | "refused";
  usage?: TokenUsage;
};

export type Price = {
  /** What a call cost. */
  usd(usage: TokenUsage): number;
  /** The most that one token can cost in a call with this much input, cache writes and long-context rates included. */
  ceiling(inputTokens: number): { input: number; output: number };
};

export interface Model {
  /** `provider/name` */
  readonly name: string;
  /** The most tokens of a prompt and its reply together, if that is known. */
  readonly contextWindow: number | undefined;
  readonly maxOutputTokens: number;
  readonly price: Price | undefined;
  /** One attempt. Throws `ModelError`, or the signal's reason once it is aborted. */
  call(request: ModelRequest, options: CallOptions): Promise<ModelReply>;
}

export type ModelErrorKind =
  /** Too many calls for now: wait, then call again. */
  | "rate_limit"
  /** Out of credit: only a person can mend it. */
  | "quota"
  /** A 5xx, a broken connection or stream, an unreadable body: call again. */
  | "transient"
  /** No first byte, or a silent stream: call again. */
  | "timeout"
  /** The provider refused the model's own malformed tool call: tell the model, then call again. */
  | "bad_generation"
  /** The prompt is larger than the model's window. */
  | "context"
  /** A wrong key, an unknown model, a refused request, a turn that a recording lacks: calling again cannot help. */
  | "fatal";

type ErrorDetails = {
  billable?: boolean;
  retryAfterMs?: number;
  until?: number;
  contextWindow?: number;
  usage?: TokenUsage;
};

/** Its message is the provider's own where there is one, bounded, and never holds a key or the prompt. */
export class ModelError extends Error {
  readonly kind: ModelErrorKind;
  /** Whether the provider may have charged for the attempt. */
  readonly billable: boolean;
  readonly retryAfterMs: number | undefined;
  /** When a quota lifts by itself, in milliseconds since 1970. */
  readonly until: number | undefined;
  /** For a `context` error: the window, if the provider gave it away. */
  readonly contextWindow: number | undefined;
  /** What was paid for a reply that cannot be used. */
  readonly usage: TokenUsage | undefined;

  constructor(kind: ModelErrorKind, message: string, details: ErrorDetails = {}) {
    super(message);
    this.name = "ModelError";
    this.kind = kind;
    this.billable = details.billable ?? false;
    this.retryAfterMs = details.retryAfterMs;
    this.until = details.until;
    this.contextWindow = details.contextWindow;
    this.usage = details.usage;
  }
}

export type ModelOptions = {
  /** Base URL and key for `openai-compatible`. */
  url?: string;
  key?: string;
  stream: boolean;
  /** The output limit of a call, unless the model's own is lower. */
  maxOutputTokens: number;
  /** The longest wait for a whole reply, or for the first content of a stream. */
  timeoutSeconds: number;
  /** The longest silence of a stream that has begun. */
  idleSeconds: number;
  /** Dollars for a million tokens, by model name. These win over the bundled prices. */
  prices: Record<string, { input: number; output: number; cacheRead?: number; cacheWrite?: number }>;
  /** By model name. These win over the bundled windows. */
  limits?: Record<string, { contextWindow?: number }>;
  /** Takes secrets out of a provider's error. The model's own key is taken out anyway. */
  redact?: (message: string) => string;
  /** Where each provider's usual variables are read. */
  env: Record<string, string | undefined>;
};
