// One tenant's ways in. Each gives what came back, or throws.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { promisify } from "node:util";
import { Client as McpClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import OpenAI from "openai";
import WebSocket from "ws";
import { Client } from "../../dist/library/client.js";
import { TOKEN, TUTTI } from "../stack.mjs";

export async function newCaller(stack, tenant) {
  const { url, folder } = stack;
  const admin = new Client({ url, token: TOKEN });
  const { token } = await admin.createKey({ tenant, scopes: ["read", "write", "routing"] });
  const headers = { authorization: `Bearer ${token}` };
  const assistant = new McpClient({ name: "bench", version: "1" });
  await assistant.connect(new StreamableHTTPClientTransport(new URL("/mcp", url), { requestInit: { headers } }));

  /** A POST if there is a body. */
  async function http(path, body, method = body ? "POST" : "GET") {
    const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`${path} gave ${response.status}: ${await response.text()}`);
    return response.headers.get("content-type")?.startsWith("application/json") ? response.json() : response.text();
  }

  return {
    stack,
    tenant,
    admin,
    client: new Client({ url, token }),
    chat: new OpenAI({ baseURL: `${url}/v1`, apiKey: token, maxRetries: 0 }).chat.completions,
    http,
    /** The run, once it has ended or waits. */
    run: (request) => http("/v1/runs?wait=120", request),
    /** The events up to the first of the type `last`. */
    async websocket(path, last) {
      const socket = new WebSocket(url.replace("http", "ws") + path, { headers });
      const events = [];
      socket.on("message", (data) => events.push(JSON.parse(data)) && events.at(-1).type === last && socket.close());
      await once(socket, "close");
      return events;
    },
    async cli(...args) {
      const env = { PATH: process.env.PATH, TUTTI_HOME: folder, TUTTI_URL: url, TUTTI_TOKEN: token };
      const options = { env, cwd: folder, maxBuffer: Number.POSITIVE_INFINITY };
      return (await promisify(execFile)(process.execPath, [TUTTI, ...args], options)).stdout;
    },
    async mcp(name, input) {
      const { isError, content, structuredContent } = await assistant.callTool({ name, arguments: input });
      if (isError) throw new Error(`${name} failed: ${content[0].text}`);
      return structuredContent;
    },
  };
}
