import { once } from "node:events";
import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const ROLES = { submit_answer: "lead", submit_plan: "lead", submit_report: "worker", submit_verdict: "verifier" };

/** A reply of one tool call. */
export const call = (name, args = {}) => ({ calls: [{ name, args }] });

/**
 * An OpenAI-compatible server on loopback that is as strict as real providers. `script(request)` returns one of:
 * - `{ calls?: [{ name, args, id?, rawArguments?, extra? }], content?, reasoning?, finish?, usage?, delayMs? }`, where
 *   `rawArguments` is sent as it is, `extra` becomes `extra_content`, and `usage: null` reports none;
 * - `{ status, body, headers?, delayMs? }`;
 * - `undefined`, having taken over `request.response`.
 *
 * `window` is the most tokens that a prompt may have. Refused requests are in `rejections`, and not in `requests`.
 */
export async function startScriptedModel(script, { window = Infinity } = {}) {
  const signatures = new Signatures();
  let callsMade = 0;

  const server = createServer({ keepAliveTimeout: 60_000, noDelay: true }, (incoming, response) => {
    serve(incoming, response).catch((error) => {
      if (response.destroyed) return;
      model.errors.push(error);
      if (response.headersSent) response.destroy();
      else sendJson(response, 500, { error: { message: `The script threw: ${error?.stack ?? error}` } });
    });
  });
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }), "listening");

  const model = {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    requests: [],
    /** Why each refused request got its 400. */
    rejections: [],
    /** What the script threw. */
    errors: [],
    inFlight: 0,
    mostInFlight: 0,
    /** The tokens of every scripted reply, whether or not it reported them. */
    totalTokens: 0,
    setScript(next) {
      script = next;
    },
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };

  async function serve(incoming, response) {
    if (incoming.method !== "POST" || incoming.url !== "/v1/chat/completions") {
      return sendJson(response, 404, { error: { message: `No such route: ${incoming.method} ${incoming.url}` } });
    }
    const source = await readText(incoming);
    const body = JSON.parse(source);
    const promptTokens = tokensIn(source);
    const error = faultIn(body, promptTokens, window) ?? signatures.faultIn(body);
    if (error) {
      model.rejections.push(error.message);
      return sendJson(response, 400, { error: { type: "invalid_request_error", ...error } });
    }

    const request = describe(body, incoming, response);
    model.requests.push(request);
    model.mostInFlight = Math.max(model.mostInFlight, ++model.inFlight);
    response.once("close", () => model.inFlight--);

    const reply = await script(request);
    if (reply === undefined) return;
    if (reply.delayMs) await sleep(reply.delayMs, undefined, { ref: false });
    if (reply.status) return sendJson(response, reply.status, reply.body, reply.headers);

    const message = messageOf(reply, () => `call_${++callsMade}`);
    signatures.remember(body, request.turn, message);
    const input = reply.usage?.input ?? promptTokens;
    const output = Math.min(reply.usage?.output ?? tokensIn(JSON.stringify(message)), body.max_tokens ?? Infinity);
    model.totalTokens += input + output;
    const usage = { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
    const finish = reply.finish ?? (message.tool_calls ? "tool_calls" : "stop");
    const send = body.stream ? sendStream : sendWhole;
    send(response, body, { message, finish, usage: reply.usage === null ? undefined : usage });
  }

  return model;
}

const tokensIn = (text) => Math.ceil(Buffer.byteLength(text) / 4);
const isAssistant = (message) => message.role === "assistant";
const textOf = ({ content }) =>
  Array.isArray(content) ? content.map((part) => part.text).join("\n") : (content ?? "");

function describe(body, incoming, response) {
  const { messages } = body;
  const toolNames = (body.tools ?? []).map((tool) => tool.function.name);
  const lastMessages = messages.slice(messages.findLastIndex(isAssistant) + 1);
  return {
    body,
    headers: incoming.headers,
    messages,
    toolNames,
    model: body.model,
    role: toolNames.map((name) => ROLES[name]).find(Boolean),
    turn: 1 + messages.filter(isAssistant).length,
    text: messages.map(textOf).join("\n"),
    lastText: lastMessages.map(textOf).join("\n"),
    /** Resolves when the client hangs up before the reply is complete. */
    closed: new Promise((resolve) => response.once("close", () => response.writableEnded || resolve())),
    response,
  };
}

function faultIn(body, promptTokens, window) {
  if (promptTokens > window) {
    const message = `The maximum context length is ${window} tokens, but the prompt has ${promptTokens}.`;
    return { code: "context_length_exceeded", message };
  }
  const message = hasLoneSurrogate(body) ? "The request holds a lone surrogate." : faultInCalls(body.messages);
  return message && { message };
}

function faultInCalls(messages) {
  const ids = new Set();
  const unanswered = new Set();
  for (const message of messages) {
    if (message.role === "tool") {
      if (!unanswered.delete(message.tool_call_id)) return `The result ${message.tool_call_id} follows no call.`;
      continue;
    }
    if (unanswered.size > 0) break;
    for (const { id, function: target } of message.tool_calls ?? []) {
      if (!id || ids.has(id)) return `The call id "${id}" is empty or repeated.`;
      if (typeof target.arguments !== "string") return `The arguments of ${id} are not a string.`;
      const args = parseOrUndefined(target.arguments);
      if (args === undefined) return `The arguments of ${id} are not JSON.`;
      if (hasLoneSurrogate(args)) return `The arguments of ${id} hold a lone surrogate.`;
      ids.add(id);
      unanswered.add(id);
    }
  }
  return unanswered.size > 0 ? `The call ${[...unanswered][0]} has no result.` : undefined;
}

function parseOrUndefined(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function hasLoneSurrogate(value) {
  if (typeof value === "string") return !value.isWellFormed();
  return typeof value === "object" && value !== null && Object.entries(value).flat().some(hasLoneSurrogate);
}

/** The reasoning fields that were sent with each reply. Replies are not known by call id, which a client may change. */
class Signatures {
  #sent = new Map();

  remember(body, turn, message) {
    const key = this.#keyOf(body, turn, message);
    this.#sent.set(key, (this.#sent.get(key) ?? new Set()).add(this.#signatureOf(message)));
  }

  faultIn(body) {
    const index = body.messages.filter(isAssistant).findIndex((message, earlier) => {
      const sent = this.#sent.get(this.#keyOf(body, earlier + 1, message));
      return sent && !sent.has(this.#signatureOf(message));
    });
    if (index >= 0) return { message: `The reasoning fields of turn ${index + 1} were dropped or altered.` };
  }

  #keyOf(body, turn, message) {
    const opening = textOf(body.messages.find(({ role }) => role === "user") ?? {});
    const names = (message.tool_calls ?? []).map((toolCall) => toolCall.function.name);
    return [body.model, turn, names, opening].join("\0");
  }

  #signatureOf(message) {
    const extras = (message.tool_calls ?? []).map((toolCall) => toolCall.extra_content);
    return JSON.stringify([message.reasoning_content?.toWellFormed() || null, extras]);
  }
}

function messageOf({ calls = [], content = null, reasoning }, newId) {
  const toolCalls = calls.map(({ name, args = {}, id = newId(), rawArguments = JSON.stringify(args), extra }) => ({
    id,
    type: "function",
    function: { name, arguments: rawArguments },
    extra_content: extra,
  }));
  return { role: "assistant", content, reasoning_content: reasoning, tool_calls: calls.length ? toolCalls : undefined };
}

function sendJson(response, status, body, headers) {
  const text = typeof body === "string" ? body : JSON.stringify(body ?? {});
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(text);
}

function sendWhole(response, body, { message, finish, usage }) {
  const choices = [{ index: 0, message, finish_reason: finish }];
  sendJson(response, 200, { id: "scripted", object: "chat.completion", model: body.model, choices, usage });
}

function sendStream(response, body, { message, finish, usage }) {
  const event = (fields) =>
    `data: ${JSON.stringify({ id: "scripted", object: "chat.completion.chunk", model: body.model, ...fields })}\n\n`;
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const delta of deltasOf(message)) response.write(event({ choices: [{ index: 0, delta, finish_reason: null }] }));
  response.write(event({ choices: [{ index: 0, delta: {}, finish_reason: finish }] }));
  if (usage && body.stream_options?.include_usage) response.write(event({ choices: [], usage }));
  response.end("data: [DONE]\n\n");
}

function* deltasOf({ content, reasoning_content: reasoning, tool_calls: toolCalls = [] }) {
  yield { role: "assistant", content: "" };
  for (const piece of halves(reasoning ?? "")) yield { reasoning_content: piece };
  for (const piece of halves(content ?? "")) yield { content: piece };
  for (const [index, toolCall] of toolCalls.entries()) {
    const { name, arguments: args } = toolCall.function;
    const isText = typeof args === "string";
    yield { tool_calls: [{ index, ...toolCall, function: { name, arguments: isText ? "" : args } }] };
    for (const piece of halves(isText ? args : "")) yield { tool_calls: [{ index, function: { arguments: piece } }] };
  }
}

/** The cut may fall inside a surrogate pair, as it does on real servers. */
const halves = (text) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)].filter(Boolean);
