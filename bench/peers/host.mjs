// Serves one peer over HTTP, taking the request that Tutti takes: `node host.mjs PEER OPTIONS`.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { createTeam, workspaces } from "./team.mjs";

const [name, settings] = process.argv.slice(2);
const options = JSON.parse(settings);
const { start } = await import(`./${name}.mjs`);
const review = await start(await createTeam(options), options.databaseUrl);

const server = createServer({ keepAliveTimeout: 120_000 }, async (request, response) => {
  const { task, workspace } = await json(request);
  const runId = randomUUID();
  workspaces.set(runId, workspace.files);
  const result = await review({ runId, task, files: workspace.files });
  workspaces.delete(runId);
  response.end(JSON.stringify({ id: runId, status: "completed", result }));
});
server.listen({ host: "127.0.0.1", port: 0 }, () => console.log(`ready ${server.address().port}`));
