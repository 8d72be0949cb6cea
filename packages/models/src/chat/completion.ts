import { mapOpenAICompatibleFinishReason } from "@ai-sdk/openai-compatible/internal";
import type { JSONObject, JSONValue } from "@ai-sdk/provider";
import { z } from "zod";
import type { Attempt } from "../remote/attempt.ts";
import { failureOf, unreadable } from "../remote/failures.ts";
import type { Result } from "../remote/results.ts";
import { ToolCallDelta, ToolCalls } from "./tool-calls.ts";
import { convertUsage } from "./usage.ts";

const text = z.string().nullish();
const opaque = z.custom<JSONValue>().optional();
const Detail = z.record(z.string(), z.custom<JSONValue>());
const ContentBlock = z.object({ text, thinking: z.array(z.object({ text })).catch([]) });

const Delta = z.object({
  content: z.union([z.string(), z.array(ContentBlock)]).nullish(),
  refusal: opaque,
  tool_calls: z.array(ToolCallDelta).nullish(),
  reasoning_content: text,
  reasoning: text,
  reasoning_details: z.array(Detail).nullish(),
  extra_content: opaque,
  thought_signature: opaque,
});

/** A chunk of a stream, or a whole reply, read as leniently as real servers require. */
const Chunk = z.object({
  choices: z
    .array(z.object({ delta: Delta.nullish(), message: Delta.nullish(), finish_reason: text, error: opaque }))
    .nullish(),
  usage: opaque,
  /** llama.cpp's, whose older versions tell of cached tokens only here. */
  timings: z.object({ cache_n: z.number() }).optional().catch(undefined),
  error: opaque,
});

/** Gathers a chat completion from its chunks. */
export class Completion {
  readonly toolCalls = new ToolCalls();
  /** The message's reasoning fields, under the names that the server used and expects back. */
  readonly reasoningFields: JSONObject = {};
  finishReason: string | undefined;

  readonly #attempt: Attempt;
  readonly #details: z.infer<typeof Detail>[] = [];
  #content = "";
  #refusal = "";
  #usage: JSONValue | undefined;
  #cachedTokens: number | undefined;

  constructor(attempt: Attempt) {
    this.#attempt = attempt;
  }

  /** Returns whether the chunk held a choice. Throws a `ModelError` if it is unreadable or reports an error. */
  add(json: string, isWhole: boolean): boolean {
    const { choices, usage, timings, error } = parseChunk(json);
    const choice = choices?.[0];
    const reported = error || choice?.error;
    if (reported) throw failureOf({ body: JSON.stringify({ error: reported }) });
    this.#usage = usage ?? this.#usage;
    this.#cachedTokens = timings?.cache_n ?? this.#cachedTokens;
    const delta = isWhole ? choice?.message : choice?.delta;
    if (delta) this.#addDelta(delta, isWhole);
    this.finishReason = choice?.finish_reason || this.finishReason;
    return choice !== undefined;
  }

  get result(): Result {
    const texts = [this.#content, this.#refusal].filter(Boolean).map((text) => ({ type: "text" as const, text }));
    const calls = this.toolCalls.all.map(({ id, function: { name, arguments: input } }) => ({
      type: "tool-call" as const,
      toolCallId: id,
      toolName: name,
      input,
    }));
    const raw = this.finishReason;
    return {
      content: [...texts, ...calls],
      finishReason: { unified: mapOpenAICompatibleFinishReason(raw, { hasRefusal: this.#refusal !== "" }), raw },
      usage: this.#usage ? convertUsage({ cached_tokens: this.#cachedTokens, ...(this.#usage as object) }) : undefined,
    };
  }

  #addDelta(delta: z.infer<typeof Delta>, isWhole: boolean): void {
    const blocks = typeof delta.content === "string" ? [{ text: delta.content, thinking: [] }] : (delta.content ?? []);
    for (const block of blocks) {
      this.#content += this.#visible(block.text ?? "");
      for (const thought of block.thinking) this.#attempt.progress(thought.text?.length ?? 0);
    }
    if (typeof delta.refusal === "string") this.#refusal += this.#visible(delta.refusal);
    for (const call of delta.tool_calls ?? []) this.#attempt.progress(this.toolCalls.add(call, isWhole));

    const fields = this.reasoningFields;
    for (const name of ["reasoning_content", "reasoning"] as const) {
      const piece = delta[name];
      if (typeof piece !== "string") continue;
      fields[name] = `${fields[name] ?? ""}${piece}`;
      this.#attempt.progress(piece.length);
    }
    for (const name of ["extra_content", "thought_signature"] as const) if (delta[name]) fields[name] = delta[name];
    for (const detail of delta.reasoning_details ?? []) this.#addDetail(detail, isWhole);
  }

  #visible(piece: string): string {
    this.#attempt.progress(piece.length);
    this.#attempt.show(piece);
    return piece;
  }

  /** A block of reasoning is streamed in pieces with its signature last, and is valid only when joined again. */
  #addDetail(detail: z.infer<typeof Detail>, isWhole: boolean): void {
    this.reasoningFields.reasoning_details = this.#details;
    this.#attempt.progress(1);
    const last = this.#details.at(-1);
    const field = { "reasoning.text": "text", "reasoning.summary": "summary" }[`${detail.type}`];
    if (isWhole || !field || !last || last.signature || last.type !== detail.type || last.index !== detail.index) {
      this.#details.push(detail);
      return;
    }
    const filled = Object.entries(detail).filter(([, value]) => value !== null && value !== "");
    Object.assign(last, Object.fromEntries(filled), { [field]: `${last[field] ?? ""}${detail[field] ?? ""}` });
  }
}

function parseChunk(json: string): z.infer<typeof Chunk> {
  try {
    return Chunk.parse(JSON.parse(json));
  } catch {
    throw unreadable();
  }
}
