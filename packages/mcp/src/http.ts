import type { IncomingMessage, ServerResponse } from "node:http";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { Client } from "@tutti/client";
import { createServer } from "./server.ts";

/** Answers one request, on a server of its own. */
export async function serveOverHttp(
  request: IncomingMessage,
  response: ServerResponse,
  body: unknown,
  { url, token, stopping }: { url: string; token: string; stopping: AbortSignal },
): Promise<void> {
  const client = new Client({ url, token, retrySeconds: 2 });
  const server = createServer({ connect: async () => client, stopping });
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await server.connect(transport);
  if (response.destroyed) return server.close();
  response.once("close", () => void server.close());
  await transport.handleRequest(request, response, body ?? null);
}
