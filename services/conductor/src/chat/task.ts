import { BUILT_IN_PRESETS, InputError, LIMITS, type RunRequest } from "@tutti/contract";
import { clip, type Settings } from "@tutti/shared";
import { HttpError } from "../http/problems.ts";
import { fingerprint } from "../run/fingerprint.ts";
import { resolvePolicy } from "../run/policy.ts";
import type { ChatRequest, Message } from "./request.ts";

export const modelNames = ({ presets }: Settings): string[] => [
  ...new Set(["tutti", ...BUILT_IN_PRESETS, ...Object.keys(presets).map((name) => name.toLowerCase())]),
];

/** The preset that a model's name stands for. `tutti` is the default one, unless the operator has one of that name. */
export function presetOf(model: string, settings: Settings): string | undefined {
  const name = model
    .trim()
    .toLowerCase()
    .replace(/^tutti\//, "");
  const known = modelNames(settings);
  if (!known.includes(name))
    throw new HttpError(404, "model_not_found", `There is no model "${model}". They are ${known.join(", ")}.`);
  return name === "tutti" ? Object.keys(settings.presets).find((own) => own.toLowerCase() === name) : name;
}

export function runRequestOf(chat: ChatRequest, settings: Settings): RunRequest {
  const preset = presetOf(chat.model, settings);
  const { whenStuck } = resolvePolicy({ policy: preset }, settings.presets).policy;
  const format = chat.response_format;
  const declared = format?.type === "json_schema" ? format.json_schema : undefined;
  const outputSchema = format && format.type !== "text" ? (declared?.schema ?? { type: "object" }) : undefined;
  const mostTokens = chat.max_completion_tokens ?? chat.max_tokens;
  const task = [
    conversationOf(chat.messages),
    outputSchema && "A program reads only the output, and cannot answer a question.",
    declared?.description && `What the output is for: ${declared.description}`,
    mostTokens && `Keep the reply within ${mostTokens} tokens.`,
  ]
    .filter(Boolean)
    .join("\n\n")
    .toWellFormed();
  if (task.length > LIMITS.taskChars)
    throw InputError.at("messages", `have more than ${LIMITS.taskChars} characters`, "context_length_exceeded");
  // A question ends the run here, and the work that was paid for should be handed over.
  const policy = { preset, shows: "answer", whenStuck: whenStuck === "ask" ? "report" : whenStuck } as const;
  return { task, policy, outputSchema, metadata: chat.metadata ?? undefined, ...chat.tutti };
}

const textOf = ({ content }: Message): string =>
  typeof content === "string"
    ? content
    : (content ?? []).map((part) => (part.type === "text" ? part.text : part.refusal)).join("\n");

function conversationOf(messages: Message[]): string {
  const last = messages.findLast(({ role }) => role === "user" || role === "assistant");
  if (last?.role !== "user") throw InputError.at("messages", "must end with a message of the user's");
  const asked = textOf(last);
  if (!asked.trim()) throw InputError.at(`messages[${messages.indexOf(last)}].content`, "must not be empty");
  if (messages.length === 1) return asked;

  // Each text stays word for word, so the tag must be one that none of them holds.
  const texts = messages.map(textOf);
  const tag = texts.some((text) => /<\s*\/?\s*turn/i.test(text)) ? `turn-${fingerprint(texts)}` : "turn";
  const turns = messages.map(
    ({ role, name }, place) =>
      `<${tag} role="${role}"${name ? ` name=${quoted(name)}` : ""}>\n${texts[place]}\n</${tag}>`,
  );
  // The start of a task is the run's title.
  const opening = `Reply to ${quoted(clip(asked.trim(), 110))}, the user's last message in the conversation below. You are its assistant, and follow its system and developer messages. Each message is one <${tag}> element.`;
  return [opening, ...turns].join("\n\n");
}

const quoted = (text: string): string => JSON.stringify(text.replace(/[\s<>]+/g, " "));
