import { sendJson } from "./harness.ts";

const tokensIn = (text) => Math.ceil(text.length / 4);
const unmarked = (value) => JSON.stringify(value, (key, field) => (key === "cache_control" ? undefined : field));
const asBlocks = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []));

/** Claude stores a prefix only where a block is marked, and looks for one at most 20 blocks back from each mark. */
function markedCache() {
  const stored = new Set();
  return (blocks) => {
    const prefix = (end) => unmarked(blocks.slice(0, end + 1));
    const marks = blocks.flatMap((block, place) => (block.cache_control ? place : []));
    if (marks.length > 4) throw new Error("A request may have at most 4 marks.");
    const isInReach = (place) => marks.some((mark) => place <= mark && place > mark - 20);
    const hit = blocks.findLastIndex((_, place) => isInReach(place) && stored.has(prefix(place)));
    const cacheable = marks.map(prefix).filter((text) => tokensIn(text) >= 1024);
    for (const text of cacheable) stored.add(text);
    const read = hit < 0 ? 0 : tokensIn(prefix(hit));
    return { total: tokensIn(unmarked(blocks)), read, written: Math.max(0, tokensIn(cacheable.at(-1) ?? "") - read) };
  };
}

/** The others keep every prompt, and reuse the longest shared start of 1,024 tokens or more, in steps of 128. */
function prefixCache() {
  const stored = [];
  return (parts, machine) => {
    const text = JSON.stringify(parts);
    const shared = stored
      .filter((earlier) => earlier.machine === machine)
      .map((earlier) => text.split("").findIndex((letter, place) => letter !== earlier.text[place]));
    stored.push({ text, machine });
    const read = Math.floor(Math.max(0, ...shared) / 4 / 128) * 128;
    return { total: tokensIn(text), read: read >= 1024 ? read : 0 };
  };
}

const answering = (replyTo) => (response, request) => sendJson(response, replyTo(request.body));
const completion = (usage, more) => ({
  choices: [{ message: { content: "Hi" }, finish_reason: "stop" }],
  usage: { completion_tokens: 10, ...usage },
  ...more,
});

export function anthropicServer() {
  const cache = markedCache();
  return answering(({ tools, system, messages }) => {
    const { total, read, written } = cache([...tools, ...system, ...messages.flatMap(({ content }) => content)]);
    const usage = {
      input_tokens: total - read - written,
      cache_read_input_tokens: read,
      cache_creation_input_tokens: written,
      output_tokens: 10,
    };
    return { type: "message", content: [{ type: "text", text: "Hi" }], stop_reason: "end_turn", usage };
  });
}

export function openRouterServer() {
  const cache = markedCache();
  return answering(({ tools, messages }) => {
    const blocks = messages.flatMap(({ content, tool_calls = [] }) => [...asBlocks(content || []), ...tool_calls]);
    const { total, read, written } = cache([...tools, ...blocks]);
    const prompt_tokens_details = { cached_tokens: read, cache_write_tokens: written };
    return completion({ prompt_tokens: total, prompt_tokens_details });
  });
}

/** As under load: a call with no key lands on any machine. */
export function openAiServer() {
  const cache = prefixCache();
  return answering(({ tools, input, prompt_cache_key: key }) => {
    if (key?.length > 64) throw new Error("The key is too long.");
    const { total, read } = cache([tools, input], key ?? Symbol());
    const content = [{ type: "output_text", text: "Hi", annotations: [] }];
    const usage = { input_tokens: total, input_tokens_details: { cached_tokens: read }, output_tokens: 10 };
    return { id: "r", created_at: 1, output: [{ type: "message", id: "m", role: "assistant", content }], usage };
  });
}

export function googleServer() {
  const cache = prefixCache();
  return answering(({ systemInstruction, tools, contents }) => {
    const { total, read } = cache([systemInstruction, tools, contents]);
    return {
      candidates: [{ content: { role: "model", parts: [{ text: "Hi" }] }, finishReason: "STOP" }],
      usageMetadata: { promptTokenCount: total, cachedContentTokenCount: read, candidatesTokenCount: 10 },
    };
  });
}

/** `report(read)` gives the fields of `usage`, and of the reply, in which the server tells of cached tokens. */
export const chatServer = (report) => () => {
  const cache = prefixCache();
  return answering(({ tools, messages }) => {
    const { total, read } = cache([tools, messages]);
    const { timings, ...usage } = report(read);
    return completion({ prompt_tokens: total, ...usage }, { timings });
  });
};
