// A model that answers at once, in a process of its own so that its CPU is not counted.
import { createServer } from "node:http";
import { nextCalls } from "./workload.mjs";

const STREAMED_CHARS = 16;
const received = { calls: 0, bytes: 0 };

function reply(response, request, bytes) {
  const calls = nextCalls(request).map(([name, args], index) => ({ index, name, text: JSON.stringify(args) }));
  const usage = {
    prompt_tokens: bytes >> 2,
    completion_tokens: calls.reduce((sum, { text }) => sum + text.length, 0) >> 2,
  };
  const toolCall = ({ index, name, text }) => ({
    id: `call_${received.calls}_${index}`,
    type: "function",
    function: { name, arguments: text },
  });
  if (!request.stream) {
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
    if (request.method === "GET") return response.end(JSON.stringify(received));
    const body = Buffer.concat(parts);
    received.calls++;
    received.bytes += body.length;
    reply(response, JSON.parse(body), body.length);
  });
});
server.listen({ host: "127.0.0.1", port: 0, backlog: 4096 }, () => console.log(`ready ${server.address().port}`));
