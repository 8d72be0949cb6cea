/** A reply gets at most a quarter of a window, so that a small one still has room for the prompt. */
export const outputWithin = (maxOutputTokens: number, contextWindow = Infinity): number =>
  Math.min(maxOutputTokens, Math.floor(contextWindow / 4));

const STATED_WINDOWS = [
  // llama.cpp
  /"n_ctx":\s*(\d+)/,
  // OpenAI, OpenRouter, vLLM, xAI, Mistral, LM Studio
  /(?:context|prompt|model) (?:length|window|size|limit)(?: is| of| only|:)* \(?(\d[\d,]*)(?![\d,]| \+)/i,
  /(\d[\d,]*) maximum context length/i,
  // Anthropic
  /\d (?:tokens )?> (\d+)/,
  // Gemini
  /tokens allowed \(?(\d+)/i,
  // OpenAI's input limit, and a whole minute's allowance at OpenAI and Groq
  /\blimit(?: of)? (\d[\d,]*)(?: tokens|, Requested)/i,
];
/** No model has less, so a smaller number was about something else. */
const SMALLEST_WINDOW = 256;

/** The window that a provider's refusal names. `body` is JSON, in which `>` may be escaped. */
export function statedWindow(message: string, body: string): number | undefined {
  const text = `${message}\n${body}`;
  const stated = STATED_WINDOWS.map((pattern) => Number(pattern.exec(text)?.[1]?.replaceAll(",", "")));
  return stated.find((tokens) => tokens >= SMALLEST_WINDOW);
}
