/** Earlier rows win, so that `deepseek-r1-distill-qwen` is a DeepSeek. */
const FAMILIES: [family: string, pattern: RegExp][] = [
  ["claude", /claude/],
  ["gemini", /gemini|gemma/],
  ["deepseek", /deepseek/],
  ["qwen", /qwen|qwq/],
  ["llama", /llama/],
  ["mistral", /(mi[sx]|code|dev|magi|mini|pix)s?tral/],
  ["kimi", /kimi|moonshot/],
  ["gpt", /gpt|codex|^o\d/],
];

/** The lowest output limits that the makers state. Earlier rows win. */
const OUTPUT_LIMITS: [pattern: RegExp, tokens: number][] = [
  [/claude-3-(haiku|sonnet|opus)/, 4096],
  [/claude-3-5/, 8192],
  [/claude-opus-4(-[01]\b|-\d{8}|$)/, 32_000],
  [/claude-(3-7|\w+-4-5|sonnet-4(-0|-\d{8}|$))/, 64_000],
  [/claude/, 128_000],
  [/gpt-3-5|gpt-4($|-turbo|-\d{4})|gpt-4o-2024-05-13/, 4096],
  [/gpt-4o|gpt-4-5|gpt-5.*-chat/, 16_384],
  [/gpt-4-1|^o1-(mini|preview)/, 32_768],
  [/^o\d/, 100_000],
  [/gpt-5/, 128_000],
  [/gemini-(1|2-0)|^deepseek-chat$/, 8192],
  [/gemini-[23]/, 65_535],
];

/** A name without its provider, publisher or tag, and with dots as dashes: routers spell one model in many ways. */
const bareName = (name: string): string =>
  name.toLowerCase().replace(/^.*\//, "").replace(/:.*/, "").replaceAll(".", "-");

/** Models of one family tend to share their blind spots, whoever serves them. */
export function familyOf(name: string): string {
  const standIn = /^(manual|replay)\//.exec(name)?.[1];
  if (standIn) return standIn;
  const bare = bareName(name);
  return FAMILIES.find(([, pattern]) => pattern.test(bare))?.[0] ?? /^[a-z]{2,}/.exec(bare)?.[0] ?? bare;
}

export function outputLimitOf(name: string): number {
  const bare = bareName(name);
  return OUTPUT_LIMITS.find(([pattern]) => pattern.test(bare))?.[1] ?? Infinity;
}
