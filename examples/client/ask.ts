// Asks about a folder: uploads it, follows the run, and passes the lead's questions on to you.
// Usage: node ask.ts FOLDER TASK (before Node 22.18: npx tsx ask.ts FOLDER TASK)
import { createInterface } from "node:readline/promises";
import { Client } from "tutti/client";
import { uploadFolder } from "tutti/folder";

const [folder = ".", task = "What does this project do?"] = process.argv.slice(2);
const client = new Client({ url: process.env.TUTTI_URL ?? "http://127.0.0.1:7420", token: process.env.TUTTI_TOKEN });

const { id } = await client.submit({ task, workspace: await uploadFolder(client, folder), caps: { modelCalls: 50 } });
process.once("SIGINT", () => client.cancel(id));

for await (const event of client.events(id)) {
  // `type` decides what `data` holds.
  if (event.type === "tool.finished") console.error(plain(`${event.data.agent}: ${event.data.tool}`));
  if (event.type === "run.waiting") await client.reply(id, await ask(plain(event.data.message)));
}

const { status, result, error } = await client.wait(id);
console.log(plain(result?.answer ?? error?.message ?? status));
for (const gap of result?.gaps ?? []) console.error(`Gap: ${plain(gap)}`);
process.exitCode = status === "completed" ? 0 : 1;

/** A control character from a model could send the terminal a command. */
function plain(text: string): string {
  return text.replace(/[^\P{Cc}\t\n]/gu, "");
}

function ask(question: string): Promise<string> {
  const lines = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  return lines.question(`${question}\n> `).finally(() => lines.close());
}
