import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { createServer as createEverything } from "@modelcontextprotocol/server-everything/dist/server/index.js";
import { onTestFinished } from "vitest";

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));

export const everythingOverStdio = () => ({
  command: process.execPath,
  args: [pathOf("../../node_modules/@modelcontextprotocol/server-everything/dist/index.js"), "stdio"],
});

/** The reference server's own HTTP command listens on every interface, so its sessions are served here, on loopback. */
export async function everythingOverHttp(token = "mcp-token-4711") {
  const sessions = new Map();
  const http = createServer(async (request, response) => {
    if (request.headers.authorization !== `Bearer ${token}`) return void response.writeHead(401).end();
    const id = request.headers["mcp-session-id"];
    if (id)
      return sessions.has(id) ? sessions.get(id).handleRequest(request, response) : void response.writeHead(404).end();
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (made) => void sessions.set(made, transport),
    });
    await createEverything().server.connect(transport);
    await transport.handleRequest(request, response);
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  const stop = () => {
    http.close();
    http.closeAllConnections();
  };
  onTestFinished(stop);
  const server = { url: `http://127.0.0.1:${http.address().port}/mcp`, headers: { Authorization: `Bearer ${token}` } };
  return { server, stop, forgetSessions: () => sessions.clear() };
}

/** Settings for the ledger server, and the calls that have reached it. */
export function ledger(more = {}) {
  const folder = mkdtempSync(join(tmpdir(), "tutti-ledger-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, "ledger");
  writeFileSync(file, "");
  const bank = {
    command: process.execPath,
    args: [pathOf("ledger-server.mjs")],
    env: { LEDGER: file },
    roles: ["explorer"],
    readOnly: ["balance", "rows.all"],
    gated: ["pay", "pay-and-hang", "pay-and-die"],
    ...more,
  };
  return { settings: { mcpServers: { bank } }, effects: () => readFileSync(file, "utf8").split("\n").slice(0, -1) };
}
