import { describe, expect, test } from "vitest";
import { call } from "../../../../test/support/scripted-model.ts";
import { portable } from "../index.ts";
import {
  after,
  ask,
  callsIn,
  failure,
  MODES,
  namesAndInputs,
  OPENING,
  scripted,
  sendEvents,
  sendJson,
  served,
  user,
} from "../testing/harness.ts";

const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });
const piece = (fields, name, args) => chunk({ tool_calls: [{ ...fields, function: { name, arguments: args } }] });

/** Answers with one message, in the form that was asked for. */
const saying =
  (message, { finish = "stop", usage } = {}) =>
  (response, { body }) =>
    body.stream
      ? sendEvents(response, [chunk(message), { ...chunk({}, finish), usage }])
      : sendJson(response, { choices: [{ message, finish_reason: finish }], usage });

describe.each(MODES)("$mode", ({ stream }) => {
  const replyTo = async (reply) => ask((await scripted(() => reply, { stream })).model);

  test("gives text, calls and usage, and shows only the text", async () => {
    const reply = {
      ...call("read_file", { path: "a" }),
      content: "Looking.",
      reasoning: "Hm.",
      usage: { input: 9, output: 4 },
    };
    const { model, server } = await scripted(() => reply, { stream });
    const shown = [];
    expect(await ask(model, { onText: (text) => shown.push(text) })).toMatchObject({
      content: [
        { type: "reasoning", text: "Hm." },
        { type: "text", text: "Looking." },
        { type: "tool-call", toolCallId: "call_1", toolName: "read_file", input: { path: "a" } },
      ],
      finish: "stop",
      usage: { input: 9, output: 4, cacheRead: 0, cacheWrite: 0 },
    });
    expect(shown).toEqual(stream ? ["Look", "ing."] : ["Looking."]);
    expect(server.requests[0].body.max_tokens).toBe(1000);
    expect(server.requests[0].body.stream ?? false).toBe(stream);
  });

  test.each([null, { input: 0, output: 0 }])("usage of %j counts as not reported", async (usage) => {
    expect(await replyTo({ content: "Hi", usage })).not.toHaveProperty("usage");
  });

  test("counts cached tokens, and reasoning that only the total shows", async () => {
    const prompt_tokens_details = { cached_tokens: 20, cache_write_tokens: 5 };
    const usage = { prompt_tokens: 35, completion_tokens: 12, total_tokens: 109, prompt_tokens_details };
    const { model } = await served("openrouter/x/y", saying({ content: "Hi" }, { usage }), { stream });
    expect((await ask(model)).usage).toEqual({ input: 35, output: 74, cacheRead: 20, cacheWrite: 5 });
  });

  test("B13: lone surrogates are mended in both directions, and split pairs stay whole", async () => {
    const reply = { content: "a😀\ud83d", reasoning: "\ude00", ...call("read_file", { "k\ud83d": ["😀", "\ud83d"] }) };
    const { model, server } = await scripted(() => reply, { stream });
    const messages = [user("x😀".slice(0, 2))];
    const tools = [{ type: "function", name: "t", description: "\ud83d", inputSchema: { type: "object" } }];
    const shown = [];
    const first = await ask(model, { messages, tools, onText: (text) => shown.push(text) });
    expect(first.content).toMatchObject([{ text: "�" }, { text: "a😀�" }, { input: { "k�": ["😀", "�"] } }]);
    expect(shown.join("")).toMatch(/^a😀/);
    expect(shown.every((text) => text.isWellFormed())).toBe(true);

    const history = after(messages, first);
    history[1].content[2].input = { "\udc00": "\udc00" };
    await ask(model, { messages: history });
    expect(server.requests.map((request) => request.messages[0].content)).toEqual(["x�", "x�"]);
  });

  test("B14: calls with no id are kept apart and run, though the finish is stop", async () => {
    const calls = [null, "", "same", "same"].map((id, n) => ({ id, name: "read_file", args: { path: `${n}` } }));
    const reply = await replyTo({ calls, finish: "stop" });
    expect(callsIn(reply).map(({ input }) => input.path)).toEqual(["0", "1", "2", "3"]);
    expect(new Set(callsIn(reply).map(({ toolCallId }) => toolCallId)).size).toBe(4);
  });

  test.each(["read_file:0", "call_0", "c00000002", "x".repeat(41), "constructor"])(
    "B15: the id %s on every turn becomes valid and unique",
    async (id) => {
      const script = ({ turn }) => ({ calls: [{ id, name: "read_file", args: { path: `${turn}` } }] });
      const { model } = await scripted(script, { stream });
      let messages = OPENING;
      const ids = new Set();
      for (let turn = 1; turn <= 4; turn++) {
        const reply = await ask(model, { messages });
        const [{ toolCallId, input }] = callsIn(reply);
        expect(input).toEqual({ path: `${turn}` });
        expect(toolCallId).toMatch(/^[\w-]{1,40}$/);
        expect({}[toolCallId]).toBeUndefined();
        ids.add(toolCallId);
        messages = after(messages, reply);
      }
      expect(ids.size).toBe(4);
    },
  );

  test.each([
    ["an object", { path: "a" }, { path: "a" }],
    ["encoded twice", JSON.stringify('{"path":"a"}'), { path: "a" }],
    ["empty", "", {}],
    ["null", null, {}],
    ["null as text", "null", {}],
    ["holding JSON in a field", '{"content":"[1,2]"}', { content: "[1,2]" }],
    ["holding __proto__", '{"__proto__":{"a":1}}', JSON.parse('{"__proto__":{"a":1}}')],
  ])("B16: arguments that are %s are read", async (_, rawArguments, input) => {
    const reply = await replyTo({ calls: [{ name: "read_file", rawArguments }] });
    expect(namesAndInputs(reply)).toEqual([["read_file", input]]);
    expect(reply).not.toHaveProperty("brokenCalls");
  });

  test.each([
    ["broken", '{"{"path":', /not valid JSON/],
    ["a list", "[1]", /one JSON object/],
    ["nested without end", `{"a":${"[".repeat(20_000)}${"]".repeat(20_000)}}`, /levels deep/],
  ])("B16: arguments that are %s are reported, and the history stays valid", async (_, rawArguments, why) => {
    const calls = [
      { id: "bad", name: "read_file", rawArguments },
      { name: "read_file", args: { path: "a" } },
    ];
    const { model, server } = await scripted(() => ({ calls }), { stream });
    const reply = await ask(model);
    expect(reply.brokenCalls).toEqual({ bad: expect.stringMatching(why) });
    expect(callsIn(reply).map(({ input }) => input)).toEqual([{}, { path: "a" }]);
    await ask(model, { messages: after(OPENING, reply) });
    expect(server.requests[1].messages[2].tool_calls[0].function.arguments).toBe("{}");
  });

  test("a made-up tool name is made fit to send back", async () => {
    const reply = await replyTo({ calls: [{ name: "functions.read<|x|>" }, { name: "" }] });
    expect(callsIn(reply).map(({ toolName }) => toolName)).toEqual(["functions_read__x__", "unnamed"]);
  });

  test("B19: reasoning and signatures go back unchanged, and are stripped for another model", async () => {
    const extra = { google: { thought_signature: "s1" }, other: 1 };
    const { model, server } = await scripted(() => ({ reasoning: "r1", calls: [{ name: "read_file", extra }] }), {
      stream,
    });
    const reply = await ask(model);
    await ask(model, { messages: after(OPENING, reply) });
    expect(server.requests[1].messages[2]).toMatchObject({
      reasoning_content: "r1",
      tool_calls: [{ extra_content: extra }],
    });

    const stripped = { content: portable(reply.content) };
    expect(stripped.content).toEqual([{ type: "tool-call", toolCallId: "call_1", toolName: "read_file", input: {} }]);
    expect((await failure(ask(model, { messages: after(OPENING, stripped) }))).message).toMatch(/dropped or altered/);
  });

  test.each([
    { reasoning: "r" },
    { reasoning_content: "" },
    { reasoning: "r", reasoning_details: [{ type: "reasoning.text", text: "r", signature: "s", index: 0 }] },
    { extra_content: { google: { thought_signature: "s" } }, thought_signature: "s" },
  ])("B19: %j goes back under its own names", async (fields) => {
    const { model, requests } = await served("ollama/x", saying({ content: "Hi", ...fields }), { stream });
    await ask(model, { messages: after(OPENING, await ask(model)) });
    expect(requests[1].body.messages[2]).toEqual({ role: "assistant", content: "Hi", ...fields });
  });

  test("B19: a signature follows its call to a new id", async () => {
    const id = `tool_${"x".repeat(40)}`;
    const reasoning_details = [{ type: "reasoning.encrypted", data: "s", id }];
    const message = { reasoning_details, tool_calls: [{ id, function: { name: "read_file", arguments: "{}" } }] };
    const { model, requests } = await served("openrouter/google/gemini", saying(message), { stream });
    await ask(model, { messages: after(OPENING, await ask(model)) });
    expect(requests[1].body.messages[2]).toMatchObject({
      reasoning_details: [{ data: "s", id: "c00000001" }],
      tool_calls: [{ id: "c00000001" }],
    });
  });

  test.each(['{"path":"a.md","content":"# Title\\nhalf', '{"path":"a.md","content":"closed by the server"}', ""])(
    "B21: the call %j at the output limit is cut, and the one before it is not",
    async (rawArguments) => {
      const calls = [
        { name: "read_file", args: { path: "a" } },
        { id: "cut", name: "write_file", rawArguments },
      ];
      const reply = await replyTo({ calls, finish: "length" });
      expect(reply.finish).toBe("length");
      expect(reply.brokenCalls).toEqual({ cut: "The call was cut off by the output limit." });
      expect(callsIn(reply).map(({ input }) => input)).toEqual([{ path: "a" }, {}]);
    },
  );

  test("B21: a reply that is all reasoning is cut, and can be sent back", async () => {
    const { model, server } = await scripted(() => ({ reasoning: "On and on", finish: "length" }), { stream });
    const reply = await ask(model);
    expect(reply).toMatchObject({ finish: "length", content: [{ type: "reasoning" }] });
    await ask(model, { messages: after(OPENING, reply) });
    expect(server.requests[1].messages[2]).toMatchObject({ content: "(no reply)", reasoning_content: "On and on" });
  });

  test("a filtered reply and a refusal are both refused", async () => {
    expect((await replyTo({ content: "I", finish: "content_filter" })).finish).toBe("refused");
    const { model } = await served("ollama/x", saying({ refusal: "No." }), { stream });
    expect(await ask(model)).toEqual({ finish: "refused", content: [{ type: "text", text: "No." }] });
  });

  test("content in blocks gives its text and hides its thinking", async () => {
    const content = [
      { type: "thinking", thinking: [{ type: "text", text: "Hm" }] },
      { type: "text", text: "Hi" },
    ];
    const { model } = await served("openai-compatible/magistral", saying({ content }), { stream });
    expect((await ask(model)).content).toEqual([{ type: "text", text: "Hi" }]);
  });

  test("a server that answers in the other form is understood", async () => {
    const answer = (response) => saying({ content: "Hi" })(response, { body: { stream: !stream } });
    const { model } = await served("ollama/x", answer, { stream });
    expect((await ask(model)).content).toEqual([{ type: "text", text: "Hi" }]);
  });

  test("a prompt above the window is a context error", async () => {
    const { model } = await scripted(() => ({ content: "Hi" }), { stream, window: 20 });
    expect(await failure(ask(model))).toMatchObject({ kind: "context", billable: false });
  });
});

describe("pieces of a stream", () => {
  const A = '{"path":"a"}';
  const B = '{"path":"b"}';
  const read = "read_file";

  test.each([
    ["the second id is null", [piece({ index: 0, id: "x" }, read, A), piece({ index: 1, id: null }, read, B)]],
    ["neither has an index", [piece({ id: "x" }, read, A), piece({ id: "y" }, read, B)]],
    ["neither has an index or an id", [piece({}, read, A), piece({}, read, B)]],
    ["both have one index", [piece({ index: 0, id: "x" }, read, A), piece({ index: 0, id: "y" }, read, B)]],
    ["both have one index and one id", [piece({ index: 0, id: "x" }, read, A), piece({ index: 0, id: "x" }, read, B)]],
    [
      "arguments follow with no index",
      [piece({ id: "x" }, read, ""), piece({}, null, A), piece({ id: "y" }, read, ""), piece({}, null, B)],
    ],
    [
      "they interleave",
      [piece({ index: 0 }, read, '{"path":'), piece({ index: 1 }, read, B), piece({ index: 0 }, null, '"a"}')],
    ],
    [
      "the name comes late",
      [piece({ index: 0 }, null, A), piece({ index: 0 }, read, ""), piece({ index: 1 }, read, B)],
    ],
    [
      "every piece repeats the name",
      [
        piece({ index: 0 }, read, '{"path":'),
        piece({ index: 0 }, read, '"a"}'),
        piece({ index: 0 }, read, ""),
        piece({ index: 1 }, read, B),
      ],
    ],
  ])("B14: two calls stay two when %s", async (_, chunks) => {
    const { model } = await served("ollama/x", (response) => sendEvents(response, [...chunks, chunk({}, "stop")]));
    expect(namesAndInputs(await ask(model))).toEqual([
      [read, { path: "a" }],
      [read, { path: "b" }],
    ]);
  });

  test("B19: reasoning details are joined, each block with its signature", async () => {
    const detail = (fields) => chunk({ reasoning_details: [{ type: "reasoning.text", index: 0, ...fields }] });
    const chunks = [
      detail({ text: "a", signature: "" }),
      detail({ text: "b" }),
      detail({ signature: "s" }),
      detail({ text: "c" }),
    ];
    const { model, requests } = await served("openrouter/x/y", (response) =>
      sendEvents(response, [...chunks, chunk({ content: "Hi" }, "stop")]),
    );
    await ask(model, { messages: after(OPENING, await ask(model)) });
    expect(requests[1].body.messages[2].reasoning_details).toEqual([
      { type: "reasoning.text", index: 0, text: "ab", signature: "s" },
      { type: "reasoning.text", index: 0, text: "c" },
    ]);
  });

  test("a character split between two packets stays whole", async () => {
    const bytes = Buffer.from(`data: ${JSON.stringify(chunk({ content: "😀" }, "stop"))}\r\n\r\n`);
    const middle = bytes.indexOf("😀") + 2;
    const { model } = await served("ollama/x", (response) => {
      response.write(bytes.subarray(0, middle));
      response.end(bytes.subarray(middle));
    });
    expect((await ask(model)).content).toEqual([{ type: "text", text: "😀" }]);
  });
});
