import { getEventListeners, once } from "node:events";
import { describe, expect, test } from "vitest";
import { FORMATS, replying } from "../testing/formats.ts";
import {
  ask,
  event,
  failure,
  keepSending,
  MODES,
  modelsWith,
  sendEvents,
  sendJson,
  serve,
  served,
  startEvents,
} from "../testing/harness.ts";

const begin = (response, events, then) => startEvents(response).write(events.map(event).join(""), then);

describe.each(FORMATS)("$name", (format) => {
  const { name } = format;
  const { events, opening, more, thinking, thought, idle, overloaded } = format.reply(false);

  test("B25: comments and empty events after the first content are not progress", async () => {
    const answer = (response) => {
      begin(response, opening);
      keepSending(response, `: working\n\n${event(idle)}`, 10);
    };
    const { model, requests } = await served(name, answer, { idleSeconds: 0.2 });
    expect(await failure(ask(model))).toMatchObject({
      kind: "timeout",
      message: "The model sent nothing more for 0.2 s.",
    });
    await requests[0].closed;
  });

  test("B25: steady reasoning outlasts both timers", async () => {
    const answer = (response) => {
      begin(response, [...thinking, thought(".")]);
      const timer = setInterval(() => response.write(event(thought("."))), 20);
      setTimeout(() => {
        clearInterval(timer);
        response.end(events.slice(thinking.length).map(event).join(""));
      }, 1500);
    };
    const { model } = await served(name, answer, { idleSeconds: 1, timeoutSeconds: 1 });
    expect((await ask(model)).finish).toBe("stop");
  });

  test("silence before the first content is not idleness", async () => {
    const rest = events.slice(thinking.length).map(event).join("");
    const answer = (response) => begin(response, thinking, () => setTimeout(() => response.end(rest), 800));
    expect((await ask((await served(name, answer, { idleSeconds: 0.5 })).model)).finish).toBe("stop");
  });

  test.each([
    ["ends with no finish reason", (response) => sendEvents(response, opening), /ended before/],
    ["ends inside a call", (response) => sendEvents(response, events.slice(0, -2)), /ended before/],
    ["is reset", (response) => begin(response, opening, () => response.destroy()), /connection to .* failed/],
    ["reports an error", (response) => begin(response, [...opening, overloaded]), /Overloaded/],
    ["starts with an error", (response) => begin(response, [overloaded]), /Overloaded/],
  ])("B25: a stream that %s is transient", async (_, answer, message) => {
    const { model, requests } = await served(name, answer);
    expect(await failure(ask(model))).toMatchObject({
      kind: "transient",
      billable: true,
      message: expect.stringMatching(message),
    });
    await requests[0].closed;
  });

  test("an endless stream of text counts as cut", async () => {
    const answer = (response) => {
      begin(response, opening);
      keepSending(response, event(more("word ".repeat(200))));
    };
    const { model, requests } = await served(name, answer);
    const reply = await ask(model, { maxOutputTokens: 100 });
    expect(reply.finish).toBe("length");
    expect(JSON.stringify(reply).length).toBeLessThan(70_000);
    await requests[0].closed;
  });

  test("abort in the middle of a stream throws the reason and closes the socket", async () => {
    const { model, requests } = await served(name, (response) => begin(response, opening));
    const controller = new AbortController();
    await expect(ask(model, { signal: controller.signal, onText: () => controller.abort("why") })).rejects.toBe("why");
    await requests[0].closed;
  });

  describe.each(MODES)("$mode", ({ stream }) => {
    test("B25: a server that sends only comments times out", async () => {
      const { model } = await served(name, (response) => keepSending(response, ": wait\n\n", 10), {
        stream,
        timeoutSeconds: 0.2,
      });
      expect(await failure(ask(model))).toMatchObject({
        kind: "timeout",
        billable: true,
        message: "The model sent no reply for 0.2 s.",
      });
    });

    test("an endless body with no content is given up", async () => {
      const { model, requests } = await served(name, (response) => keepSending(response, " ".repeat(65_536)), {
        stream,
      });
      expect((await failure(ask(model))).message).toMatch(/grew past/);
      await requests[0].closed;
    });

    test("abort before the reply throws the reason and closes the socket", async () => {
      const controller = new AbortController();
      const { model, requests } = await served(name, () => controller.abort("why"), { stream });
      await expect(ask(model, { signal: controller.signal })).rejects.toBe("why");
      await requests[0].closed;
    });

    test("abort at the start sends nothing, and a finished call leaves no listener", async () => {
      const { model, requests } = await replying(format, { stream });
      const controller = new AbortController();
      const early = ask(model, { signal: controller.signal });
      controller.abort("why");
      await expect(early).rejects.toBe("why");
      await expect(ask(model, { signal: controller.signal })).rejects.toBe("why");
      const { signal } = new AbortController();
      await ask(model, { signal });
      expect(requests).toHaveLength(1);
      expect(getEventListeners(signal, "abort")).toEqual([]);
    });
  });
});

const HI = { choices: [{ message: { content: "Hi" }, delta: { content: "Hi" }, finish_reason: "stop" }] };

test("a finished stream is used though the server never closes it, or resets it", async () => {
  const held = await served("ollama/x", (response) => startEvents(response).write(`${event(HI)}data: [DONE]\n\n`));
  expect((await ask(held.model)).content).toEqual([{ type: "text", text: "Hi" }]);
  const reset = await served("ollama/x", (response) => begin(response, [HI], () => response.socket.end()));
  expect((await ask(reset.model)).content).toEqual([{ type: "text", text: "Hi" }]);
});

test.each([
  ["empty calls", (index) => ({ tool_calls: [{ index }] })],
  ["reasoning", () => ({ reasoning_content: "word ".repeat(20) })],
])("a flood of %s counts as cut", async (_, delta) => {
  const chunks = Array.from({ length: 5000 }, (_, index) => ({ choices: [{ delta: delta(index) }] }));
  const { model } = await served("ollama/x", (response) => begin(response, chunks));
  expect((await ask(model)).finish).toBe("length");
});

test("a server that is down is transient, costs nothing and is named", async () => {
  const { origin, server } = await serve(() => {});
  await once(server.close(), "close");
  const error = await failure(ask(await modelsWith({ url: origin }).open("openai-compatible/x")));
  expect(error).toMatchObject({ kind: "transient", billable: false, message: expect.stringContaining(origin) });
});

test("closing fails the calls in flight", async () => {
  const { origin } = await serve(() => models.close());
  const models = modelsWith({ url: origin });
  expect((await failure(ask(await models.open("openai-compatible/x")))).kind).toBe("transient");
});

test("HTTPS_PROXY is used for other hosts, and no proxy for loopback", async () => {
  const proxy = await serve(() => {});
  const tunnels = [];
  proxy.server.on("connect", ({ url }, socket) => {
    tunnels.push(url);
    socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  const local = await serve((response) => sendJson(response, HI));
  const env = { HTTPS_PROXY: new URL(proxy.origin).host, HTTP_PROXY: proxy.origin, OLLAMA_HOST: local.origin };
  const models = modelsWith({ url: "https://model.invalid/v1", env });
  await ask(await models.open("ollama/x"));
  expect((await failure(ask(await models.open("openai-compatible/x")))).message).toMatch(/Proxy response \(403\)/);
  expect(tunnels).toEqual(["model.invalid:443"]);
});
