import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { outsideFile } from "../../../../test/support/outside.ts";
import { after, ask, failure, namesAndInputs, OPENING, served } from "../testing/harness.ts";

/** Real replies from pydantic-ai's recordings, which are kept outside the repository. */
const FILE = outsideFile("data/provider-replies.jsonl");
const lines = FILE ? readFileSync(FILE, "utf8").trim().split("\n") : [];
const recorded = lines.map((line, index) => ({ line: index + 1, ...JSON.parse(line) }));

/** Each reads a body's calls with none of the product's code. `parts` are a stream's events, or the one whole body. */
const APIS = {
  "chat-completions": {
    provider: "openai-compatible",
    calls(parts) {
      const calls = [];
      for (const { message, delta } of parts.flatMap((part) => part.choices)) {
        for (const [position, { index, function: target }] of ((message ?? delta).tool_calls ?? []).entries()) {
          const at = message ? position : index;
          calls[at] = [calls[at]?.[0] ?? target.name, (calls[at]?.[1] ?? "") + (target.arguments ?? "")];
        }
      }
      return calls.map(([name, text]) => [name, JSON.parse(text || "{}")]);
    },
  },
  "openai-responses": {
    provider: "openai",
    calls: (parts) =>
      (parts.at(-1).response ?? parts[0]).output
        .filter(({ type }) => type === "function_call")
        .map((item) => [item.name, JSON.parse(item.arguments)]),
  },
  "anthropic-messages": {
    provider: "anthropic",
    calls(parts) {
      const blocks = parts[0].content ?? parts.flatMap((part) => part.content_block ?? []);
      const textAt = (index) => parts.map((part) => (part.index === index && part.delta?.partial_json) || "").join("");
      return blocks.flatMap(({ type, name, input }, index) =>
        type === "tool_use" ? [[name, textAt(index) ? JSON.parse(textAt(index)) : input]] : [],
      );
    },
  },
  gemini: {
    provider: "google",
    calls: (parts) =>
      parts
        .flatMap((part) => part.candidates[0].content.parts)
        .flatMap(({ functionCall }) => (functionCall ? [[functionCall.name, functionCall.args]] : [])),
  },
};

const partsOf = (body, stream) =>
  stream ? [...body.matchAll(/^data: (\{.*)$/gm)].map(([, data]) => JSON.parse(data)) : [JSON.parse(body)];

describe.skipIf(recorded.length === 0)("recorded replies", () => {
  function open({ api, host, status, stream, body }) {
    const provider = { "openrouter.ai": "openrouter", "ollama.com": "ollama" }[host] ?? APIS[api].provider;
    const type = stream ? "text/event-stream" : "application/json";
    return served(
      `${provider}/recorded`,
      (response) => response.writeHead(status, { "content-type": type }).end(body),
      { stream },
    );
  }

  test.each(recorded.filter(({ status }) => status === 200))(
    "line $line: $api from $host gives its calls",
    async (entry) => {
      const expected = APIS[entry.api].calls(partsOf(entry.body, entry.stream));
      expect(expected).not.toEqual([]);
      const { model, requests } = await open(entry);
      const reply = await ask(model);
      expect(namesAndInputs(reply)).toEqual(expected);
      expect(reply).toMatchObject({ finish: "stop", usage: { input: expect.any(Number) } });
      expect(reply).not.toHaveProperty("brokenCalls");

      await ask(model, { messages: after(OPENING, reply) });
      const signatures = [...entry.body.matchAll(/"(?:\w*[sS]ignature|encrypted_content)": ?"([^"]+)"/g)];
      const sent = JSON.stringify(requests[1].body);
      // OpenAI encrypts one block anew in each event that carries it, so any one of them will do.
      if (signatures.length > 0) expect(signatures.some(([, signature]) => sent.includes(signature))).toBe(true);
    },
  );

  test.each(recorded.filter(({ status }) => status !== 200))(
    "line $line: $status from $host is classed",
    async (entry) => {
      const { code, message } = JSON.parse(entry.body).error;
      const kind = { 429: "rate_limit", tool_use_failed: "bad_generation" }[code] ?? "fatal";
      const error = await failure(ask((await open(entry)).model));
      expect(error).toMatchObject({ kind, message: expect.stringContaining(message) });
    },
  );
});
