// The scripted model, in a process of its own so that its CPU is not counted. start-model.mjs starts and steers it.
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { featureTurn } from "./features/script.mjs";
import { clock } from "./figures.mjs";
import { graphTurn } from "./graphs/script.mjs";
import { nextCalls } from "./workload.mjs";

const STREAMED_CHARS = 16;
const { replyMs = 0, keepsRequests = false } = JSON.parse(process.argv[2]);
const received = { calls: 0, bytes: 0, mostAtOnce: 0 };
const kept = [];
let atOnce = 0;
let held;
let release;

const CONTROLS = {
  "/counters": () => received,
  "/requests": () => kept.splice(0),
  "/hold": () => {
    held = new Promise((resolve) => {
      release = resolve;
    });
  },
  "/release": () => {
    release();
    held = undefined;
  },
};

async function answer(response, body) {
  const began = clock();
  const request = JSON.parse(body);
  const { calls, ms } = graphTurn(request) ?? featureTurn(request) ?? { calls: nextCalls(request), ms: replyMs };
  const facts = { stream: request.stream, bytes: body.length, number: ++received.calls };
  received.bytes += body.length;
  received.mostAtOnce = Math.max(received.mostAtOnce, ++atOnce);
  if (held) await held;
  if (ms > 0) await sleep(ms);
  atOnce--;
  if (keepsRequests) kept.push({ request, began, ended: clock() });
  reply(response, calls, facts);
}

function reply(response, scripted, { stream, bytes, number }) {
  const calls = scripted.map(([name, args], index) => ({ index, name, text: JSON.stringify(args) }));
  const usage = {
    prompt_tokens: bytes >> 2,
    completion_tokens: calls.reduce((sum, { text }) => sum + text.length, 0) >> 2,
  };
  const toolCall = ({ index, name, text }) => ({
    id: `call_${number}_${index}`,
    type: "function",
    function: { name, arguments: text },
  });
  if (!stream) {
    const message = { role: "assistant", content: null, tool_calls: calls.map(toolCall) };
    response.setHeader("content-type", "application/json");
    return response.end(JSON.stringify({ choices: [{ index: 0, message, finish_reason: "tool_calls" }], usage }));
  }
  const chunks = calls.flatMap((call) => {
    const pieces = call.text
      .match(new RegExp(`.{1,${STREAMED_CHARS}}`, "gs"))
      .map((piece) => ({ function: { arguments: piece } }));
    return [toolCall({ ...call, text: "" }), ...pieces].map((part) => ({
      choices: [{ delta: { tool_calls: [{ index: call.index, ...part }] } }],
    }));
  });
  chunks.push({ choices: [{ delta: {}, finish_reason: "tool_calls" }], usage });
  response.setHeader("content-type", "text/event-stream");
  response.end(`${chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join("")}data: [DONE]\n\n`);
}

const server = createServer({ keepAliveTimeout: 120_000 }, (request, response) => {
  const parts = [];
  request.on("data", (part) => parts.push(part));
  request.on("end", () => {
    const control = CONTROLS[request.url];
    if (control) response.end(JSON.stringify(control() ?? null));
    else answer(response, Buffer.concat(parts));
  });
});
server.listen({ host: "127.0.0.1", port: 0, backlog: 4096 }, () => console.log(`ready ${server.address().port}`));
