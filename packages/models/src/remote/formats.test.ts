import { describe, expect, test } from "vitest";
import { portable } from "../index.ts";
import { FORMATS, replying } from "../testing/formats.ts";
import {
  after,
  ask,
  failure,
  KEY,
  MODES,
  namesAndInputs,
  OPENING,
  sendEvents,
  sendJson,
  served,
} from "../testing/harness.ts";

const [ANTHROPIC, OPENAI, GOOGLE] = FORMATS;

describe.each(MODES)("$mode", ({ stream }) => {
  describe.each(FORMATS)("$name", (format) => {
    test("gives text, the call and usage, on one kept connection", async () => {
      const { model, requests } = await replying(format, { stream });
      let shown = "";
      const reply = await ask(model, {
        onText: (text) => {
          shown += text;
        },
      });
      expect(reply.content.map(({ type }) => type)).toEqual(["reasoning", "text", "tool-call"]);
      expect(namesAndInputs(reply)).toEqual([["read_file", { path: "a" }]]);
      expect(reply).toMatchObject({ finish: "stop", usage: { input: 100, output: 30, cacheRead: 40, cacheWrite: 0 } });
      expect(shown).toBe("Looking.");
      expect(Object.values(requests[0].headers).join()).toContain(KEY);

      for (let calls = 0; calls < 5; calls++) await ask(model);
      expect(new Set(requests.map(({ socket }) => socket)).size).toBeLessThanOrEqual(2);
    });

    test("the output limit that is sent is the lower of the request's and the model's", async () => {
      const { model, requests } = await replying(format, { stream, maxOutputTokens: 2000 });
      await ask(model, { maxOutputTokens: 1500 });
      await ask(model, { maxOutputTokens: 9000 });
      const limitOf = ({ body }) => body.max_tokens ?? body.max_output_tokens ?? body.generationConfig.maxOutputTokens;
      expect(requests.map(limitOf)).toEqual([1500, 2000]);
    });

    test("B15, B19: the signature goes back through JSON, and a repeated id is replaced", async () => {
      const { model, requests } = await replying(format, { stream });
      const first = await ask(model);
      const second = await ask(model, { messages: after(OPENING, first) });
      expect(JSON.stringify(requests[1].body)).toContain('"SIGNED"');
      expect(second.content[2].toolCallId).not.toBe(first.content[2].toolCallId);
    });

    test("B19: a portable message from any provider carries its call and nothing of its maker's", async () => {
      const { model, requests } = await replying(format, { stream });
      for (const other of FORMATS) {
        const { content } = await ask((await replying(other, { stream })).model);
        await ask(model, { messages: after(OPENING, { content: portable(content) }) });
        const sent = JSON.stringify(requests.at(-1).body);
        expect(sent).toMatch(/Looking\..*read_file.*contents/);
        expect(sent).not.toMatch(/SIGNED|Hm\.|"rs_1"|"fc_1"|"msg_1"/);
      }
    });

    test("an empty turn is sent with a placeholder, which every provider takes", async () => {
      const { model, requests } = await replying(format, { stream });
      await ask(model, { messages: after(OPENING, { content: [] }) });
      expect(JSON.stringify(requests[0].body)).toContain("(no reply)");
    });

    test("B21: a call that meets the output limit is cut", async () => {
      const reply = await ask((await replying(format, { stream, cut: true })).model);
      expect(reply).toMatchObject({ finish: "length", usage: { output: 30 } });
      expect(namesAndInputs(reply)).toEqual([["read_file", {}]]);
      expect(reply.brokenCalls).toEqual({ [reply.content[2].toolCallId]: expect.stringMatching(/output limit/) });
    });

    test.each(["", "<html>Welcome</html>", '{"choices":', "null", "{}"])("a body of %j is transient", async (body) => {
      const { model } = await served(format.name, (response) => sendJson(response, body), { stream });
      const error = await failure(ask(model));
      expect(error).toMatchObject({ kind: "transient", billable: true });
    });
  });

  test("Anthropic is asked to cache the system prompt and the conversation, and its cache writes are counted", async () => {
    const text = JSON.stringify(ANTHROPIC.reply(false)).replaceAll(
      'creation_input_tokens":0',
      'creation_input_tokens":7',
    );
    const { model, requests } = await replying({ ...ANTHROPIC, reply: () => JSON.parse(text) }, { stream });
    expect((await ask(model)).usage).toMatchObject({ input: 107, cacheWrite: 7 });
    const cached = { cache_control: { type: "ephemeral" } };
    expect(requests[0]).toMatchObject({
      url: "/v1/messages",
      body: { system: [cached], messages: [{ content: [cached] }] },
    });
  });

  test.each([
    ["gpt-5", ["reasoning.encrypted_content"]],
    ["our-alias", ["reasoning.encrypted_content"]],
    ["gpt-4.1", undefined],
  ])("OpenAI stores nothing for %s, and its tools are not strict", async (id, include) => {
    const { model, requests } = await replying({ ...OPENAI, name: `openai/${id}` }, { stream });
    await ask(model, { messages: after(OPENING, await ask(model)) });
    expect(requests[1]).toMatchObject({ url: "/v1/responses", body: { store: false, tools: [{ strict: false }] } });
    expect(requests[1].body.include).toEqual(include);
    expect(JSON.stringify(requests[1].body)).not.toContain("item_reference");
  });

  const gemini = (body) =>
    served(GOOGLE.name, (response) => (stream ? sendEvents(response, [body]) : sendJson(response, body)), { stream });

  test("Gemini's offer to continue is declined, so a call is one request", async () => {
    const candidate = { content: { parts: [{ text: "Long" }] }, finishReason: "CONTINUATION", continuationToken: "t" };
    const { model, requests } = await gemini({ candidates: [candidate], usageMetadata: { promptTokenCount: 5 } });
    expect(await ask(model)).toMatchObject({ finish: "length", content: [{ text: "Long" }], usage: { input: 5 } });
    expect(requests).toHaveLength(1);
  });

  test("Gemini's malformed call is a bad generation, and its blocked prompt is refused", async () => {
    const malformed = await gemini({ candidates: [{ content: {}, finishReason: "MALFORMED_FUNCTION_CALL" }] });
    expect(await failure(ask(malformed.model))).toMatchObject({ kind: "bad_generation", billable: true });
    const blocked = await gemini({ promptFeedback: { blockReason: "SAFETY" } });
    expect((await ask(blocked.model)).finish).toBe("refused");
  });
});
