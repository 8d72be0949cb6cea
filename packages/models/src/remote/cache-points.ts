export const EPHEMERAL = { type: "ephemeral" };

/**
 * Claude caches a prompt only up to the messages that are marked: the system prompt, which a role's agents share with
 * their tools, and the last. It looks back only 20 blocks from a mark, so the end of the last request is marked too,
 * or a turn of ten calls would miss.
 */
export function cachePoints(messages: { role: string }[]): Set<number> {
  const lastRequestEnd = messages.findLastIndex(({ role }) => role === "assistant") - 1;
  return new Set([messages.findIndex(({ role }) => role === "system"), lastRequestEnd, messages.length - 1]);
}
