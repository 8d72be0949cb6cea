import { closedObject, filledText, LIMITS, RunRequest } from "@tutti/contract";
import { z } from "zod";

const NO_TOOLS = "Tutti's agents use their own tools, and cannot call yours";

/** Takes only the values that ask for nothing, since clients send those by default. */
const unsupported = (why: string, asksNothing: (value: unknown) => boolean = () => false): z.ZodType =>
  z
    .unknown()
    .refine((value) => isEmpty(value) || asksNothing(value), `is not supported: ${why}`)
    .optional()
    .describe(`Refused: ${why}.`);
const isEmpty = (value: unknown): boolean => !value || (typeof value === "object" && Object.keys(value).length === 0);
const isIdleChoice = (value: unknown): boolean => value === "none" || value === "auto";

const Part = z.discriminatedUnion(
  "type",
  [
    z.object({ type: z.literal("text"), text: z.string() }),
    z.object({ type: z.literal("refusal"), refusal: z.string() }),
  ],
  'must be "text": Tutti takes no images, audio or files here',
);

/** Open, because clients send a reply back with whatever they have added to it. */
const Message = z.object({
  role: z.enum(
    ["system", "developer", "user", "assistant"],
    `must be system, developer, user or assistant: ${NO_TOOLS}`,
  ),
  content: z.union([z.string(), z.array(Part)], "must be a text, or a list of text parts").nullish(),
  name: z.string().max(LIMITS.nameChars).nullish(),
  tool_calls: unsupported(NO_TOOLS),
  function_call: unsupported(NO_TOOLS),
  audio: unsupported("Tutti takes only text"),
});
export type Message = z.infer<typeof Message>;

const ResponseFormat = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text") }),
  z.object({ type: z.literal("json_object") }),
  z.object({
    type: z.literal("json_schema"),
    json_schema: z.object({ description: z.string().nullish(), schema: z.record(z.string(), z.unknown()).nullish() }),
  }),
]);

/** These tune one model or its provider. A run has several, each as the operator set it up. */
const WITHOUT_EFFECT = [
  "temperature",
  "top_p",
  "top_k",
  "seed",
  "frequency_penalty",
  "presence_penalty",
  "reasoning_effort",
  "verbosity",
  "prediction",
  "parallel_tool_calls",
  "service_tier",
  "store",
  "user",
  "safety_identifier",
  "prompt_cache_key",
  "prompt_cache_retention",
];

const length = z.int().positive().nullish().describe("Asked of the answer, which is never cut.");

export const ChatRequest = closedObject({
  ...(Object.fromEntries(
    WITHOUT_EFFECT.map((name) => [name, z.unknown().optional().describe("No effect.")]),
  ) as object),
  model: filledText(LIMITS.nameChars).describe("A preset, as `GET /v1/models` lists them."),
  messages: z.array(Message).min(1),
  stream: z.boolean().nullish(),
  stream_options: z.object({ include_usage: z.boolean().nullish() }).nullish(),
  response_format: ResponseFormat.nullish(),
  max_tokens: length,
  max_completion_tokens: length,
  metadata: RunRequest.shape.metadata.nullable(),
  tutti: closedObject({ caps: RunRequest.shape.caps, dataSensitivity: RunRequest.shape.dataSensitivity }).optional(),
  n: unsupported("a run has one answer", (value) => value === 1),
  tools: unsupported(NO_TOOLS),
  functions: unsupported(NO_TOOLS),
  tool_choice: unsupported(NO_TOOLS, isIdleChoice),
  function_call: unsupported(NO_TOOLS, isIdleChoice),
  stop: unsupported("the answer is sent as it was reviewed"),
  logprobs: unsupported("the answer is not one model's sample"),
  top_logprobs: unsupported("the answer is not one model's sample"),
  logit_bias: unsupported("the answer is not one model's sample"),
  audio: unsupported("Tutti answers in text"),
  modalities: unsupported("Tutti answers in text", (value) => `${value}` === "text"),
  web_search_options: unsupported("a run searches by itself, if the operator has set that up"),
});
export type ChatRequest = z.infer<typeof ChatRequest>;
