import { once } from "node:events";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import type { Host } from "./host.ts";
import { createServer } from "./server.ts";

/** Serves until the client closes its end, or `stopped` resolves. */
export async function serveOverStdio(host: Host, stopped: Promise<void>): Promise<void> {
  const server = createServer(host);
  await server.connect(new StdioServerTransport());
  await Promise.race([once(process.stdin, "end"), stopped]);
  await server.close();
}
