// The features that take work in, and do it. measure.mjs says what a feature is.
import assert from "node:assert/strict";
import { randomBytes, randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import { uploadFolder } from "../../dist/library/folder.js";
import { inLanes } from "../calls.mjs";
import { needle, prose, times } from "./inputs.mjs";
import { CAPS, completed, planOf, quotesFound, waiting, workspaceOf } from "./requests.mjs";
import { ANSWER, taskOf } from "./script.mjs";
import { htmlOf, pdfOf, serve } from "./site.mjs";

const ROW = {
  type: "object",
  properties: { id: { type: "integer" }, name: { type: "string" }, tags: { type: "array", items: { type: "string" } } },
  required: ["id", "name", "tags"],
};
const ROWS = { type: "object", properties: { rows: { type: "array", items: ROW } }, required: ["rows"] };

const quotes = (run) => quotesFound(completed(run).result.citations, 1);

function folderOf(stack, files) {
  const folder = mkdtempSync(join(stack.folder, "project-"));
  for (const [path, text] of Object.entries(workspaceOf(files).files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

/** A scout fetches the page and quotes it, and so does the lead. */
const fetching = (usual, type, make) => ({
  usual,
  async ways({ run }, size) {
    const page = await make(size);
    const url = await serve((_, response) => response.setHeader("content-type", type).end(page));
    return {
      "the run, HTTP": async () => quotes(await run({ task: taskOf("fetch", 0, url), plan: planOf(1, "scout") })),
    };
  },
});

export const WORKING = {
  plans: {
    usual: [50, "packages"],
    async ways({ run, client, cli, stack }, size) {
      const request = { task: taskOf("parts"), policy: { verification: "V1", approvePlan: true }, caps: CAPS };
      const propose = async (plan) => waiting(await run({ ...request, plan }), "approval");
      const { id, waiting: asked } = await propose(planOf(size));
      const formats = ["json", "yaml", "xml", "jsonl"];
      const texts = await Promise.all(formats.map((format) => client.plan(id, { format })));
      const file = join(stack.folder, "plan.json");
      writeFileSync(file, texts[0]);
      const caps = ["--cap", `agents=${CAPS.agents}`];
      return {
        ...Object.fromEntries(
          formats.map((format, place) => [
            `submit ${format} and cancel, HTTP`,
            async () => client.cancel((await propose(texts[place])).id),
          ]),
        ),
        "check, CLI": async () =>
          assert.match(await cli("plan", request.task, "--no-workspace", "--plan", file, ...caps), /part-1/),
        "approve and run, client": {
          async once() {
            await client.decide(id, asked.approval, { approved: true });
            assert.ok(completed(await client.wait(id)).usage.modelCalls > size);
          },
        },
      };
    },
  },

  router: {
    usual: [1000, "characters each"],
    ways({ http }, size) {
      const specialists = times(20, (place) => ({ name: `expert${place}`, scope: prose(size, place * size) }));
      const body = { request: prose(10 * size), risk: "med", decomposability: "independent", specialists };
      return { "route, HTTP": async () => assert.equal((await http("/v1/route", body)).routing, "parallel") };
    },
  },

  workspace: {
    usual: [200, "files"],
    ways({ run, client, cli, mcp, stack }, size) {
      const task = taskOf("answer");
      const [inline, sent] = times(2, () => workspaceOf(size));
      const [uploaded, own] = times(2, () => folderOf(stack, size));
      const upload = async () => completed(await run({ task, workspace: await uploadFolder(client, uploaded) }));
      return {
        "inline, HTTP": { once: async () => completed(await run({ task, workspace: inline })) },
        "inline, MCP": { once: async () => completed(await mcp("start_task", { task, ...sent })) },
        "snapshot, client": { once: upload },
        "snapshot again, client": upload,
        "snapshot, CLI": { once: async () => completed(JSON.parse(await cli("run", task, "--dir", own, "--json"))) },
        "search, HTTP": async () => quotes(await run({ task: taskOf("search", size), workspace: inline })),
      };
    },
  },

  read_file: {
    usual: [300, "KB"],
    ways({ run }, size) {
      const text = `${prose(size * 1000)}\n${needle(0)}\n`;
      const task = taskOf("read", text.split("\n").length);
      return {
        "its last lines, HTTP": async () =>
          quotes(await run({ task, workspace: { files: { "long.md": text + randomUUID() } } })),
      };
    },
  },

  html: fetching([100, "KB"], "text/html; charset=utf-8", htmlOf),
  pdf: fetching([20, "KB of text"], "application/pdf", pdfOf),

  conversation: {
    usual: [20, "turns"],
    ways({ run }, size) {
      const request = { task: taskOf("talk", size), workspace: workspaceOf(size), plan: planOf(1), caps: CAPS };
      return { "the run, HTTP": async () => assert.ok(completed(await run(request)).usage.modelCalls > size) };
    },
  },

  outputSchema: {
    usual: [100, "rows"],
    ways({ run, chat }, size) {
      const task = taskOf("output", size);
      const isWhole = ({ rows }) => assert.equal(rows.length, size);
      const response_format = { type: "json_schema", json_schema: { name: "rows", schema: ROWS } };
      const body = { model: "tutti", messages: [{ role: "user", content: task }], response_format };
      return {
        "the run, HTTP": async () => isWhole(completed(await run({ task, outputSchema: ROWS })).result.output),
        "the run, chat": async () => isWhole(JSON.parse((await chat.create(body)).choices[0].message.content)),
      };
    },
  },

  history: {
    usual: [20, "messages"],
    ways({ chat }, size) {
      const earlier = times(size, (place) => ({
        role: place % 2 ? "assistant" : "user",
        content: prose(1000, place * 1000),
      }));
      const messages = [{ role: "system", content: taskOf("answer") }, ...earlier, { role: "user", content: "And?" }];
      const body = { model: "tutti", messages };
      return {
        "whole, chat": async () => assert.equal((await chat.create(body)).choices[0].message.content, ANSWER),
        "streamed, chat": async () => assert.equal(await chat.stream(body).finalContent(), ANSWER),
      };
    },
  },

  webhooks: {
    usual: [20, "runs"],
    async ways({ client }, size) {
      const calls = new EventEmitter().setMaxListeners(size);
      const url = await serve(async (request, response) => {
        const { data } = await json(request);
        response.end();
        calls.emit(data.metadata.name, data.status);
      });
      const webhook = { url, secret: `whsec_${randomBytes(32).toString("base64")}` };
      async function runUntilTold() {
        const name = randomUUID();
        const told = once(calls, name, { signal: AbortSignal.timeout(60_000) });
        await client.submit({ task: taskOf("answer"), webhook, metadata: { name } });
        assert.deepEqual(await told, ["completed"]);
      }
      return { "run and deliver, client": () => inLanes(size, (begun) => begun < size, runUntilTold) };
    },
  },
};
