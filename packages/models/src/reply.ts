import type { SharedV3ProviderOptions } from "@ai-sdk/provider";
import type { AssistantContent, Message, ModelReply } from "./model.ts";
import { wellFormed } from "./well-formed.ts";

type Extras = { providerOptions?: SharedV3ProviderOptions };
export type DraftText = { type: "text" | "reasoning"; text: string } & Extras;
/** `input` is what the model wrote: JSON text, or a value. `broken` says why it is known to be unusable. */
export type DraftCall = { type: "tool-call"; id: string; name: string; input: unknown; broken?: string } & Extras;
export type DraftPart = DraftText | DraftCall;

/** A reply as the model gave it, before its calls are made safe to store and to send back. */
export type Draft = Pick<ModelReply, "finish" | "usage"> & { parts: DraftPart[] };

type Arguments = { input: object; broken?: string };

/** Anthropic limits the alphabet, and OpenAI the length. */
const VALID_ID = /^[\w-]{1,40}$/;
/** Far deeper values overflow the stack of whatever walks or stores them. */
const MOST_NESTING = 64;
const CUT_BY = { length: "the output limit", refused: "a content filter" };

export function finishReply({ parts, finish, usage }: Draft, history: Message[]): ModelReply {
  const claimId = idsAfter(history);
  const content: AssistantContent = [];
  const brokenCalls: [id: string, why: string][] = [];
  const kept = parts.filter((part) => part.type === "tool-call" || part.providerOptions || /\S/.test(part.text));

  for (const part of kept) {
    const extras = part.providerOptions && { providerOptions: part.providerOptions };
    if (part.type !== "tool-call") {
      content.push({ type: part.type, text: part.text, ...extras });
      continue;
    }
    // Some servers close the JSON of a cut call, so one that parses is no proof that it is whole.
    const isCut = finish !== "stop" && part === kept.findLast(({ type }) => type === "tool-call");
    const known = part.broken ?? (isCut ? `The call was cut off by ${CUT_BY[finish]}.` : undefined);
    const { input, broken } = known ? refuse(known) : readArguments(part.input);
    const toolCallId = claimId(part.id);
    if (broken) brokenCalls.push([toolCallId, broken]);
    content.push({ type: "tool-call", toolCallId, toolName: validName(part.name), input, ...extras });
  }
  return wellFormed({
    content,
    ...(brokenCalls.length > 0 && { brokenCalls: Object.fromEntries(brokenCalls) }),
    finish,
    ...(usage && { usage }),
  });
}

/** Keeps the model's own id where it is valid and new. Ours are nine letters and digits, which suits Mistral too. */
function idsAfter(history: Message[]): (wanted: string) => string {
  const taken = new Set<string>();
  for (const message of history) {
    if (message.role !== "assistant") continue;
    for (const part of message.content) if (part.type === "tool-call") taken.add(part.toolCallId);
  }
  let number = taken.size;
  return (wanted) => {
    let id = wanted;
    // An id is a key of `brokenCalls`, where `constructor` would always be found.
    while (!VALID_ID.test(id) || taken.has(id) || id in Object.prototype) id = `c${`${++number}`.padStart(8, "0")}`;
    taken.add(id);
    return id;
  };
}

/** Providers refuse a history that holds any other name, even one that their own model made up. */
const validName = (name: string): string => name.slice(0, 64).replace(/[^\w-]/g, "_") || "unnamed";

const refuse = (broken: string): Arguments => ({ input: {}, broken });

function readArguments(written: unknown): Arguments {
  let value = written;
  try {
    for (let encodings = 0; encodings < 2 && typeof value === "string"; encodings++) {
      value = value.trim() === "" ? null : JSON.parse(value);
    }
  } catch (error) {
    return refuse(`The arguments are not valid JSON: ${(error as Error).message}`);
  }
  const input = value ?? {};
  if (typeof input !== "object" || Array.isArray(input)) return refuse("The arguments must be one JSON object.");
  if (isDeeperThan(MOST_NESTING, input)) return refuse(`The arguments nest more than ${MOST_NESTING} levels deep.`);
  return { input };
}

const isDeeperThan = (levels: number, value: unknown): boolean =>
  typeof value === "object" &&
  value !== null &&
  (levels === 0 || Object.values(value).some((field) => isDeeperThan(levels - 1, field)));
