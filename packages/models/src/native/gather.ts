import type {
  LanguageModelV3Reasoning,
  LanguageModelV3StreamPart,
  LanguageModelV3Text,
  LanguageModelV3ToolCall,
  SharedV3ProviderMetadata,
} from "@ai-sdk/provider";
import type { Attempt } from "../remote/attempt.ts";
import { endedEarly, isUnfinished, type Result } from "../remote/results.ts";

type Prose = LanguageModelV3Text | LanguageModelV3Reasoning;
type Block = Prose | LanguageModelV3ToolCall;

/** Turns the SDK's stream of parts into the result that `doGenerate` would have given. */
export async function gather(stream: ReadableStream<LanguageModelV3StreamPart>, attempt: Attempt): Promise<Result> {
  const blocks = new Blocks();
  let ending: Omit<Result, "content"> | undefined;

  for await (const part of stream) {
    switch (part.type) {
      case "text-start":
      case "reasoning-start":
        blocks.startProse(part.type === "text-start" ? "text" : "reasoning", part.id, part.providerMetadata);
        if (part.type === "reasoning-start") attempt.expectSilence();
        break;
      case "text-delta":
      case "reasoning-delta":
        blocks.extend(part.type === "text-delta" ? "text" : "reasoning", part.id, part.delta, part.providerMetadata);
        attempt.progress(part.delta.length);
        if (part.type === "text-delta") attempt.show(part.delta);
        break;
      case "text-end":
      case "reasoning-end":
        blocks.extend(part.type === "text-end" ? "text" : "reasoning", part.id, "", part.providerMetadata);
        break;
      case "tool-input-start":
        blocks.startCall(part.id, part.toolName);
        attempt.progress(part.toolName.length);
        break;
      case "tool-input-delta":
        attempt.progress(part.delta.length);
        break;
      case "tool-call":
        blocks.endCall(part);
        break;
      case "finish":
        ending = part;
        break;
      case "error":
        throw part.error;
    }
    if (attempt.isOverrun) return { content: blocks.all, finishReason: { unified: "length", raw: undefined } };
  }

  if (!ending || isUnfinished(ending)) throw endedEarly();
  if (blocks.hasOpenCall && ending.finishReason.unified !== "length") throw endedEarly();
  return { ...ending, content: blocks.all };
}

class Blocks {
  readonly all: Block[] = [];
  readonly #prose = new Map<string, Prose>();
  readonly #openCalls = new Map<string, LanguageModelV3ToolCall>();

  get hasOpenCall(): boolean {
    return this.#openCalls.size > 0;
  }

  startProse(type: Prose["type"], id: string, providerMetadata?: SharedV3ProviderMetadata): Prose {
    const block: Prose = { type, text: "", providerMetadata };
    this.#prose.set(`${type} ${id}`, block);
    this.all.push(block);
    return block;
  }

  /** Signatures arrive on any part of a block. */
  extend(type: Prose["type"], id: string, text: string, metadata: SharedV3ProviderMetadata = {}): void {
    const block = this.#prose.get(`${type} ${id}`) ?? this.startProse(type, id);
    block.text += text;
    for (const [provider, fields] of Object.entries(metadata)) {
      block.providerMetadata = {
        ...block.providerMetadata,
        [provider]: { ...block.providerMetadata?.[provider], ...fields },
      };
    }
  }

  /** The call takes its place now, so that one which is cut off is still reported. */
  startCall(toolCallId: string, toolName: string): void {
    const call: LanguageModelV3ToolCall = { type: "tool-call", toolCallId, toolName, input: "{" };
    this.#openCalls.set(toolCallId, call);
    this.all.push(call);
  }

  endCall(call: LanguageModelV3ToolCall): void {
    const open = this.#openCalls.get(call.toolCallId);
    this.#openCalls.delete(call.toolCallId);
    if (open) Object.assign(open, call);
    else this.all.push(call);
  }
}
