import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { startScriptedModel } from "../../../../test/support/scripted-model.ts";
import { ModelError, Models } from "../index.ts";

export const KEY = "sk-test-0123456789abcdef";
export const MODES = [
  { mode: "whole", stream: false },
  { mode: "streamed", stream: true },
];

export const TOOLS = [
  {
    type: "function",
    name: "read_file",
    description: "Reads a file.",
    inputSchema: { type: "object", properties: { path: { type: "string" } }, required: ["path"] },
  },
];

export const user = (text) => ({ role: "user", content: [{ type: "text", text }] });
export const OPENING = [{ role: "system", content: "Be brief." }, user("What is in the secret plan?")];
export const callsIn = (reply) => reply.content.filter((part) => part.type === "tool-call");
export const namesAndInputs = (reply) => callsIn(reply).map(({ toolName, input }) => [toolName, input]);

export function modelsWith(options = {}) {
  const defaults = { stream: true, maxOutputTokens: 16_000, timeoutSeconds: 50, idleSeconds: 50, prices: {}, env: {} };
  const models = new Models({ ...defaults, ...options });
  onTestFinished(() => models.close());
  return models;
}

export function ask(model, { signal = new AbortController().signal, onText, ...request } = {}) {
  const caller = { runId: "run", agent: "lead", turn: 1 };
  return model.call({ caller, messages: OPENING, tools: TOOLS, maxOutputTokens: 1000, ...request }, { signal, onText });
}

/** The conversation after a reply, with a result for each call, as it comes back from the journal. */
export function after(messages, reply) {
  const output = { type: "text", value: "contents" };
  const results = callsIn(reply).map(({ toolCallId, toolName }) => ({
    type: "tool-result",
    toolCallId,
    toolName,
    output,
  }));
  const next = results.length > 0 ? { role: "tool", content: results } : user("Go on.");
  return JSON.parse(JSON.stringify([...messages, { role: "assistant", content: reply.content }, next]));
}

export async function failure(call) {
  const error = await call.then(
    (reply) => reply,
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(ModelError);
  return error;
}

export async function scripted(script, { window, ...options } = {}) {
  const server = await startScriptedModel(script, { window });
  onTestFinished(() => server.close());
  return { server, model: await modelsWith({ url: server.url, ...options }).open("openai-compatible/test") };
}

/** A bare server on loopback. `answer(response, request)` may leave the response open. */
export async function serve(answer) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const { url, headers, socket } = incoming;
    const closed = new Promise((resolve) => response.once("close", resolve));
    requests.push({ url, headers, socket, closed, body: await json(incoming) });
    answer(response, requests.at(-1));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return { origin: `http://127.0.0.1:${server.address().port}`, requests, server };
}

/** Opens a model with every provider pointed at one bare server. */
export async function served(name, answer, options = {}) {
  const { origin, requests } = await serve(answer);
  const env = { OLLAMA_HOST: origin, OLLAMA_API_KEY: KEY, GOOGLE_GEMINI_BASE_URL: origin, GEMINI_API_KEY: KEY };
  for (const provider of ["ANTHROPIC", "OPENAI", "OPENROUTER"]) {
    Object.assign(env, { [`${provider}_BASE_URL`]: `${origin}/v1`, [`${provider}_API_KEY`]: KEY });
  }
  return { requests, model: await modelsWith({ url: `${origin}/v1`, key: KEY, env, ...options }).open(name) };
}

export const event = (data) => `data: ${JSON.stringify(data)}\n\n`;
export const startEvents = (response) => response.writeHead(200, { "content-type": "text/event-stream" });
export const sendEvents = (response, events) => void startEvents(response).end(events.map(event).join(""));
export function sendJson(response, body, status = 200, headers = {}) {
  const text = typeof body === "string" ? body : JSON.stringify(body);
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(text);
}

/** Writes `text` for as long as the client reads it, or once in every `everyMs`. */
export function keepSending(response, text, everyMs) {
  if (everyMs) {
    const timer = setInterval(() => response.write(text), everyMs);
    return void response.once("close", () => clearInterval(timer));
  }
  const fill = () => {
    while (!response.destroyed && response.write(text));
  };
  response.on("drain", fill);
  fill();
}

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "tutti-models-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
