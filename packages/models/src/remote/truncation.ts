import { LRUCache } from "lru-cache";
import { type Message, ModelError, type ModelRequest, type TokenUsage } from "../model.ts";

/** A conversation's last call. `slack` is what a chat template may honestly drop from it: its last reasoning. */
type LastCall = { messages: number; characters: number; counted: number; slack: number };

/** No server cuts a prompt to less, so a smaller count is that of a server that does not really count. */
const SMALLEST_CUT = 1024;
/** A word is at least one token in the usual tokenizers, and this leaves room for the unusual. */
const FEWEST_TOKENS_A_WORD = 0.75;
/** A count that reaches this is believed without counting words, which costs more. */
const CHARACTERS_A_TOKEN = 6;
/** Less growth than this proves nothing. */
const FEWEST_NEW_WORDS = 400;
const MOST_CONVERSATIONS = 2000;

const WORD = /[\p{L}\p{M}\p{N}]+/gu;

/**
 * Notices a server that cuts a prompt and answers as if it had not. Either it counts fewer tokens than the prompt has
 * words, or, when it drops the oldest messages to stay just inside its window, its count stops growing with the
 * conversation. Only sizes are remembered, never text.
 */
export class TruncationWatch {
  readonly #model: string;
  readonly #lastCalls = new LRUCache<string, LastCall>({ max: MOST_CONVERSATIONS });

  constructor(model: string) {
    this.#model = model;
  }

  /** The `context` error to give in place of the reply, if the model did not see all of the prompt. */
  check({ caller, messages }: ModelRequest, usage: TokenUsage | undefined): ModelError | undefined {
    if (!usage) return undefined;
    const conversation = `${caller.runId} ${caller.agent}`;
    const last = this.#lastCalls.get(conversation);
    this.#lastCalls.delete(conversation);
    const characters = charactersIn(messages);

    if (usage.input >= SMALLEST_CUT) {
      // Some servers leave cached tokens out of the count.
      const mostSeen = usage.input + usage.cacheRead;
      if (mostSeen < characters / CHARACTERS_A_TOKEN && mostSeen < wordsIn(messages) * FEWEST_TOKENS_A_WORD)
        return this.#error(usage, usage.input, `of a prompt of about ${Math.round(characters / 4)}`);
      if (last && hasStoppedGrowing(last, messages, usage))
        return this.#error(
          usage,
          Math.max(usage.input, last.counted),
          `of a prompt that had grown well past ${last.counted}`,
        );
    }

    const slack = JSON.stringify(messages.findLast(({ role }) => role === "assistant") ?? "").length / 3;
    this.#lastCalls.set(conversation, { messages: messages.length, characters, counted: usage.input, slack });
    return undefined;
  }

  #error(usage: TokenUsage, contextWindow: number, ofWhat: string): ModelError {
    const remedy = this.#model.startsWith("ollama/")
      ? "Ollama's context length is the likely cause: raise OLLAMA_CONTEXT_LENGTH on its server, or the model's num_ctx"
      : "The server's context length is the likely cause: raise it (for Ollama, OLLAMA_CONTEXT_LENGTH or num_ctx)";
    const message = `${this.#model} counted only ${usage.input} tokens ${ofWhat}, so the prompt was truncated and the reply was not used. ${remedy}, and give it as contextWindow in modelLimits.`;
    return new ModelError("context", message, { billable: true, contextWindow, usage });
  }
}

function hasStoppedGrowing(last: LastCall, messages: Message[], { input, cacheRead }: TokenUsage): boolean {
  const added = messages.slice(last.messages);
  // A count that never changes is no count, and a user's turn lets a template drop all earlier reasoning.
  if (input === last.counted || added.some(({ role }) => role === "user")) return false;
  if (cacheRead >= 0.9 * last.counted) return false;
  const shortOf = (tokens: number): boolean => input + last.slack < last.counted + tokens / 2;
  if (!shortOf(charactersIn(added) / 2)) return false;
  const words = wordsIn(added);
  const onlyGrew = charactersIn(messages.slice(0, last.messages)) === last.characters;
  return words >= FEWEST_NEW_WORDS && shortOf(words) && onlyGrew;
}

/** The model's own messages and the tools are left out: servers differ in how much of them they show. */
function textsIn(messages: Message[]): string[] {
  return messages.flatMap(({ role, content }) => {
    if (role === "system") return content;
    if (role === "user") return content.flatMap((part) => (part.type === "text" ? part.text : []));
    if (role === "assistant") return [];
    return content.flatMap((part) =>
      part.type === "tool-result" && part.output.type === "text" ? part.output.value : [],
    );
  });
}

const charactersIn = (messages: Message[]): number => textsIn(messages).reduce((sum, text) => sum + text.length, 0);

/** A long run of letters counts once for every sixteen, or for every four of a script such as Chinese. */
function wordsIn(messages: Message[]): number {
  let words = 0;
  for (const text of textsIn(messages)) {
    for (const [word] of text.matchAll(WORD)) {
      const extraBytes = Buffer.byteLength(word) - word.length;
      words += Math.max(1, Math.floor(word.length / 16), Math.floor(extraBytes / 8));
    }
  }
  return words;
}
