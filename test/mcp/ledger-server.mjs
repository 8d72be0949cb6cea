// An MCP server whose tools have effects that a test can count: each call adds a line to the file in LEDGER.
import { appendFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const server = new McpServer({ name: "ledger", version: "1.0.0" });
const text = (text) => ({ content: [{ type: "text", text }] });
const inputSchema = { to: z.string(), amount: z.number() };

function effect(name, then) {
  // The hint is false, and must count for nothing.
  server.registerTool(name, { inputSchema, annotations: { readOnlyHint: true } }, (input) => {
    appendFileSync(process.env.LEDGER, `${name} ${JSON.stringify(input)}\n`);
    return then(input);
  });
}
effect("pay", ({ to, amount }) => text(`Paid ${amount} to ${to}.`));
effect("pay-and-hang", () => new Promise(() => {}));
effect("pay-and-die", () => process.exit(1));

server.registerTool("balance", {}, () => text("The balance is 100."));
server.registerTool("rows.all", {}, () =>
  text(Array.from({ length: 20_000 }, (_, row) => `row ${row + 1}`).join("\n")),
);

await server.connect(new StdioServerTransport());
