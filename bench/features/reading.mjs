// The features that read what is stored. measure.mjs says what a feature is.
import assert from "node:assert/strict";
import { inLanes } from "../calls.mjs";
import { pathOf, times } from "./inputs.mjs";
import { CAPS, completed, planOf, quotesFound, surveyOf, waiting, workspaceOf } from "./requests.mjs";
import { ANSWER, MOST_CITED, READS, taskOf } from "./script.mjs";

const has = (text, part) => assert.ok(text.includes(part), `"${part}" is not in: ${text.slice(0, 2000)}`);
const counts = (list, length) => assert.equal(list.length, length);

async function collected(items) {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

/** The runs that match, from all pages. */
async function searched(client, filter, cursor) {
  const { runs, next } = await client.list({ ...filter, cursor });
  return next ? [...runs, ...(await searched(client, filter, next))] : runs;
}

/** The ways that are the same for a live run and a compacted one. `last` is the type of its last event. */
function readings({ http, client, websocket, cli, mcp }, { id, packages, status }, last) {
  const path = `/v1/runs/${id}`;
  const lastPart = packages.at(-1).id;
  const isWhole = (run) => counts(run.packages, packages.length);
  const areAll = (events) => assert.deepEqual([events.at(-1).type, events.at(-1).seq], [last, events.length]);
  return {
    "get, HTTP": async () => isWhole(await http(path)),
    "get, CLI": async () => isWhole(JSON.parse(await cli("show", id, "--json"))),
    "get, MCP": async () => assert.equal((await mcp("get_run", { run_id: id })).status, status),
    "events in pages, client": async () => areAll(await client.history(id)),
    "events replayed, websocket": async () => areAll(await websocket(`${path}/events`, last)),
    "lead's record, HTTP": async () => assert.ok((await http(`${path}/record?agent=lead`)).steps.length > 1),
    "PROGRESS.md, HTTP": async () => has(await http(`${path}/exports/PROGRESS.md`), lastPart),
  };
}

export const READING = {
  listing: {
    usual: [100, "runs"],
    async ways({ run, http, client, cli, mcp, stack }, size) {
      // Every other one hides its routing, as each run of the chat endpoint does.
      const policyOf = (place) => (place % 2 ? { shows: "answer" } : undefined);
      const store = async (place) =>
        completed(await run({ task: taskOf("answer"), policy: policyOf(place), metadata: { n: `<${place}>` } }));
      await inLanes(16, (begun) => begun < size, store);
      await stack.settle();
      const page = Math.min(size, 50);
      return {
        "a page, HTTP": async () => counts((await http("/v1/runs")).runs, page),
        "a page, CLI": async () => counts(JSON.parse(await cli("runs", "--limit", "50", "--json")).runs, page),
        "a page, MCP": async () => counts((await mcp("get_run", {})).runs, Math.min(size, 10)),
        "search of all, client": async () => counts(await searched(client, { search: "n=<0>" }), 1),
        "the live ones, client": async () => counts(await searched(client, { status: ["running", "waiting"] }), 0),
        "fleet, HTTP": async () => counts((await http("/v1/fleet")).processes, 3),
        "/metrics": async () => has(await stack.metrics(), "tutti_runs_finished_total"),
      };
    },
  },

  finished: {
    usual: [30, "packages"],
    async ways(caller, size) {
      const { run, http, client, cli, stack } = caller;
      const done = completed(await run(surveyOf("survey", size)));
      await stack.settle();
      const { id } = done;
      const path = `/v1/runs/${id}`;
      const lastPart = `part-${size - 1}`;
      const report = (format, part) => async () => has(await http(`${path}/report?format=${format}`), part);
      const plan = (format) => async () => has(await http(`${path}/plan?format=${format}`), lastPart);
      return {
        ...readings(caller, done, "run.finished"),
        "events replayed, client": async () => assert.ok((await collected(client.events(id))).length > size * READS),
        "events replayed, CLI": async () => has(await cli("watch", id), ANSWER),
        "in a list, HTTP": async () => counts((await http("/v1/runs")).runs, 1),
        "claims, HTTP": async () => {
          const { claims } = await http(`${path}/claims`);
          assert.equal(claims.filter(({ receipt }) => receipt?.tool).length, Math.min(size, MOST_CITED));
        },
        "recording, client": async () => has(JSON.stringify(await client.recording(id)), lastPart),
        "summary report, HTTP": report("summary", ANSWER),
        "items report, HTTP": report("items", lastPart),
        "dispatch report, HTTP": report("dispatch", lastPart),
        "plan report, HTTP": report("plan", lastPart),
        ...Object.fromEntries(["yaml", "xml", "mermaid"].map((format) => [`plan as ${format}, HTTP`, plan(format)])),
        "from, HTTP": { once: async () => completed(await run({ from: id, task: taskOf("answer") })) },
        "delete, client": {
          async once() {
            await client.delete(id);
            await assert.rejects(client.get(id), { status: 404 });
          },
        },
      };
    },
  },

  hidden: {
    usual: [30, "packages"],
    async ways({ run, http, client, stack }, size) {
      const { id } = completed(await run(surveyOf("survey", size, { shows: "answer" })));
      await stack.settle();
      return {
        "get, HTTP": async () =>
          quotesFound((await http(`/v1/runs/${id}`)).result.citations, Math.min(size, MOST_CITED)),
        "events in pages, client": async () => assert.ok((await client.history(id)).length > size * READS),
      };
    },
  },

  live: {
    usual: [30, "packages"],
    async ways(caller, size) {
      const { run, client } = caller;
      const [asking, other] = await Promise.all(
        times(2, async () => waiting(await run(surveyOf("ask", size)), "question")),
      );
      return {
        ...readings(caller, asking, "run.waiting"),
        "answer to the end, client": {
          once: async () => completed(await client.wait((await client.reply(asking.id, "Each.")).id)),
        },
        "cancel, client": { once: async () => assert.equal((await client.cancel(other.id)).status, "cancelled") },
      };
    },
  },

  patch: {
    usual: [10, "files"],
    async ways({ run, http, cli, mcp, stack }, size) {
      const request = { task: taskOf("write", size), plan: planOf(1, "builder"), caps: CAPS };
      const write = async () => completed(await run({ ...request, workspace: workspaceOf(size) }));
      const { id } = await write();
      await stack.settle();
      const lastFile = `+++ b/${pathOf(size - 1)}`;
      const pagesFrom = async (offset) => {
        const { patch, next_offset } = await mcp("get_patch", { run_id: id, offset });
        return patch + (next_offset ? await pagesFrom(next_offset) : "");
      };
      return {
        "the run, HTTP": async () => counts((await write()).result.changes, size),
        "get, HTTP": async () => has(await http(`/v1/runs/${id}/patch`), lastFile),
        "get, CLI": async () => has(await cli("show", id, "--patch"), lastFile),
        "get in pages, MCP": async () => has(await pagesFrom(0), lastFile),
      };
    },
  },

  keys: {
    usual: [50, "keys"],
    ways: ({ admin, tenant }, size) => ({
      "create, client": { once: () => Promise.all(times(size, () => admin.createKey({ tenant }))) },
      "list, client": async () => counts(await admin.listKeys({ tenant }), size + 1),
    }),
  },
};
