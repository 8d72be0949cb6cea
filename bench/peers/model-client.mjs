// The cheapest client that works: node:http and JSON.parse. Tutti's also converts through the AI SDK and validates.
import { Agent, request } from "node:http";

const STREAMED = { stream: true, stream_options: { include_usage: true } };

function gather(stream) {
  const calls = [];
  for (const event of stream.split("\n\n")) {
    if (!event.startsWith("data: {")) continue;
    for (const { index, ...piece } of JSON.parse(event.slice("data: ".length)).choices[0].delta.tool_calls ?? []) {
      if (calls[index]) calls[index].function.arguments += piece.function.arguments;
      else calls[index] = piece;
    }
  }
  return { role: "assistant", content: null, tool_calls: calls };
}

/** Gives a function from messages and tools to the assistant's message. */
export function connectModel({ modelUrl, stream }) {
  const { hostname, port, pathname: path } = new URL(`${modelUrl}/chat/completions`);
  const headers = { "content-type": "application/json" };
  const options = { hostname, port, path, method: "POST", headers, agent: new Agent({ keepAlive: true }) };
  return async (messages, tools) => {
    const text = await new Promise((resolve, reject) => {
      const read = (response) => {
        const chunks = [];
        response.on("data", (chunk) => chunks.push(chunk)).on("end", () => resolve(Buffer.concat(chunks).toString()));
      };
      request(options, read)
        .on("error", reject)
        .end(JSON.stringify({ model: "bench", messages, tools, ...(stream && STREAMED) }));
    });
    return stream ? gather(text) : JSON.parse(text).choices[0].message;
  };
}
