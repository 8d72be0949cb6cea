import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { Client as TuttiClient } from "@tutti/client";
import { expect, onTestFinished, test } from "vitest";
import { createServer } from "../../packages/mcp/src/server.ts";
import { builder, CHECK, fix, project, write } from "../support/builders.ts";
import { BIN, machine } from "../support/cli.ts";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";
import { answer, gate, never, plan, read, report, requestsOf, team } from "../support/team.ts";

const LEAN = { workers: 0, verifiers: 0 };
const building = (steps, more) =>
  team({ lead: [call("submit_plan", plan([builder("a")])), answer(more)], a: [...steps, report()] });

async function connect(transport) {
  const client = new Client({ name: "assistant", version: "1" });
  const errors = [];
  client.onerror = (error) => errors.push(error);
  await client.connect(transport);
  onTestFinished(() => client.close());
  const use = async (name, input, options) => {
    const { structuredContent, content, isError } = await client.callTool(
      { name, arguments: input },
      undefined,
      options,
    );
    return { ...structuredContent, text: content[0].text, isError: Boolean(isError) };
  };
  return { client, errors, use, tools: async () => (await client.listTools()).tools.map(({ name }) => name) };
}

const overHttp = ({ url, token }, more) =>
  connect(
    new StreamableHTTPClientTransport(new URL(`${url}/mcp`), {
      requestInit: { headers: { authorization: `Bearer ${token}` } },
      ...more,
    }),
  );

function overStdio({ home, project, model }, env) {
  const settings = { TUTTI_HOME: home, TUTTI_MODEL: "openai-compatible/scripted", TUTTI_MODEL_URL: model.url, ...env };
  const options = { command: process.execPath, args: [BIN, "mcp"], cwd: project, env: settings, stderr: "ignore" };
  return connect(new StdioClientTransport(options));
}

test("over stdio a task on the folder ends in a checked patch, which changes nothing until it is applied", async () => {
  const place = await machine(building([fix]), project.files);
  const { use, tools, errors, client } = await overStdio(place);
  expect(await tools()).toContain("apply_patch");
  expect(place.processes()).toEqual([]);

  const told = [];
  const onprogress = ({ message }) => told.push(message);
  const run = await use("start_task", { task: "Fix the tests", checks: [CHECK] }, { onprogress });
  expect(run).toMatchObject({ status: "completed", answer: "The answer.", checks: [{ passed: true }] });
  expect(run.patch).toContain("+export const add = (a, b) => a + b;");
  expect(told[0]).toContain(run.run_id);

  const file = join(place.project, "src/add.js");
  expect(readFileSync(file, "utf8")).toContain("a - b");
  writeFileSync(file, "export const add = () => 0;\n");
  expect(await use("apply_patch", { run_id: run.run_id })).toMatchObject({
    isError: true,
    text: expect.stringContaining("src/add.js"),
  });
  writeFileSync(file, project.files["src/add.js"]);
  expect((await use("apply_patch", { run_id: run.run_id })).text).toBe("Applied the changes to 1 file.");
  expect(readFileSync(file, "utf8")).toContain("a + b");

  place.model.setScript(building([write("new.txt", "New\n")], { status: "partial", gaps: ["No docs."] }));
  const partial = await use("start_task", { task: "Add a file" });
  expect(partial).toMatchObject({ status: "partial", gaps: expect.arrayContaining(["No docs."]) });
  expect((await use("apply_patch", { run_id: partial.run_id })).text).toContain("partial: true");
  expect((await use("apply_patch", { run_id: partial.run_id, partial: true })).isError).toBe(false);

  place.model.setScript(never);
  const { run_id } = await use("start_task", { task: "Hang", use_folder: false, wait_seconds: 0 });
  // A line on stdout that is not the protocol's would be here.
  expect(errors).toEqual([]);
  await client.close();
  await expect.poll(place.processes).toEqual([]);
  const later = await overStdio(place);
  expect((await later.use("get_run", { run_id, wait_seconds: 0 })).next).toContain(`tutti run --resume ${run_id}`);
  await later.client.close();
});

test("with no model it still starts, and the tool says what to set", async () => {
  const { use } = await overStdio(await machine(), { TUTTI_MODEL: "" });
  const { isError, text } = await use("start_task", { task: "Hello" });
  expect([isError, text]).toEqual([true, expect.stringContaining("TUTTI_MODEL")]);
});

test("a server that was started in the home folder does not send it", async () => {
  const [place, { url, token }] = await Promise.all([machine(), startStack(team(), LEAN)]);
  const { use } = await overStdio(place, { HOME: place.project, TUTTI_URL: url, TUTTI_TOKEN: token });
  expect(await use("start_task", { task: "Hello" })).toMatchObject({
    isError: true,
    text: expect.stringContaining("--dir"),
  });
  expect((await use("start_task", { task: "Hello", use_folder: false })).status).toBe("completed");
});

test("files sent over HTTP stay as they are, the task loses its secrets, and the result says what was checked", async () => {
  const secret = `tutti_key_${"ab".repeat(24)}`;
  const citations = [{ claim: "It is 41", source: "a.txt", quote: "The limit is 41." }];
  const lead = [call("submit_plan", plan([builder("a")])), answer({ citations })];
  const edit = call("edit_file", { path: "a.txt", old: "once", new: "twice" });
  const stack = await startStack(team({ lead, a: [read(), edit, report()] }));
  const { use } = await overHttp(stack);
  const files = { "a.txt": `The limit is 41.\n${secret}\nIt is set once.\n` };
  const run = await use("start_task", { task: `Edit it, with ${secret}`, files, wait_seconds: 120 });
  expect(run.patch).toContain(` ${secret}\n-It is set once.`);
  expect(requestsOf(stack, "lead")[0].text).toContain("Edit it, with [secret]");
  expect(run).toMatchObject({
    citations: ["a.txt (quote found): It is 41"],
    checked: expect.arrayContaining([expect.stringContaining("1 citation")]),
    verdict: "pass",
  });
});

test("a run that has started is named, though the calls that would describe it fail", async () => {
  const settings = { presets: { careful: { approvePlan: true } } };
  const { url, token } = await startStack(building([fix]), { ...LEAN, settings });
  const refuse = () => Promise.reject(new Error("Too many requests."));
  const conductor = Object.assign(new TuttiClient({ url, token }), { plan: refuse });
  const [near, far] = InMemoryTransport.createLinkedPair();
  await createServer({ connect: async () => conductor, whyStalled: refuse }).connect(far);
  const { use } = await connect(near);
  expect(await use("start_task", { task: "Write", files: project.files, policy: "careful" })).toMatchObject({
    run_id: expect.stringMatching(/^run_/),
    waiting: { plan: expect.stringContaining("Too many requests.") },
  });
});

test("over HTTP a run is followed, answered and cancelled, with each request on another conductor", async () => {
  const held = gate();
  const lead = [call("ask_user", { question: "Which city?" }), held.before(answer())];
  const stack = await startStack(team({ lead }), { ...LEAN, conductors: 2 });
  let sent = 0;
  const balanced = (_, init) => fetch(`${stack.conductors[sent++ % 2].url}/mcp`, init);
  const { use } = await overHttp(stack, { fetch: balanced });

  const { run_id, ...asked } = await use("start_task", { task: "Find it" });
  expect(asked).toMatchObject({ status: "waiting", waiting: { message: "Which city?" } });
  expect((await use("reply", { run_id, text: "Paris", wait_seconds: 0.1 })).status).toBe("running");
  await expect(use("get_run", { run_id }, { timeout: 100 })).rejects.toThrow("timed out");
  const onprogress = ({ message }) => /run (resumed|message)/.test(message) && held.open();
  expect(await use("get_run", { run_id }, { onprogress })).toMatchObject({
    status: "completed",
    answer: "The answer.",
  });
  expect(await use("reply", { run_id, text: "More" })).toMatchObject({
    isError: true,
    text: expect.stringContaining("has ended"),
  });

  const other = await use("start_task", { task: "Another" });
  expect((await use("cancel_run", { run_id: other.run_id })).status).toBe("cancelled");
  expect((await use("get_run", {})).runs.map(({ title }) => title)).toEqual(["Another", "Find it"]);
});

test("a plan waits for approval, and a long patch comes in pages", async () => {
  const text = "A line of the new file 🎻\n".repeat(2000);
  const settings = { presets: { careful: { approvePlan: true } } };
  const { use } = await overHttp(await startStack(building([write("long.txt", text)]), { settings }));
  const { run_id, waiting } = await use("start_task", { task: "Write", files: project.files, policy: "careful" });
  expect(waiting.plan).toContain("Objective <a>");
  const run = await use("approve", { run_id, approval: waiting.approval, approved: true });
  expect([run.status, run.patch, run.next]).toEqual(["completed", undefined, expect.stringContaining("get_patch")]);
  const first = await use("get_patch", { run_id });
  const second = await use("get_patch", { run_id, offset: first.next_offset });
  expect(second.next_offset).toBeUndefined();
  expect(first.patch + second.patch).toContain(text.replace(/^A/gm, "+A"));
});

test("over HTTP the key's tenant and scopes bind, no path is taken, and foreign pages are refused", async () => {
  const stack = await startStack(team(), { ...LEAN, settings: { allowedOrigins: ["https://app.example"] } });
  const { id } = await stack.run({ task: "Hello" });
  const reader = await overHttp(await stack.tenant("owl", { scopes: ["read"] }));
  expect(await reader.tools()).toEqual(["start_task", "get_run", "reply", "approve", "cancel_run", "get_patch"]);
  expect((await reader.use("get_run", { run_id: id })).text).toContain("There is no run");
  expect((await reader.use("start_task", { task: "Hello" })).text).toContain('needs the scope "write"');

  const { use } = await overHttp(stack);
  expect((await use("start_task", { task: "Hello", dir: "project" })).text).toContain("unknown field");
  expect((await use("start_task", { task: "Hello", git: "project" })).text).toContain("https");
  await expect(overHttp({ ...stack, token: "wrong" })).rejects.toThrow("unauthorized");

  const ping = { jsonrpc: "2.0", id: 1, method: "ping" };
  const from = async (origin) =>
    (await stack.http("POST", "/mcp", ping, { origin, accept: "application/json, text/event-stream" })).status;
  const origins = [stack.url, "https://app.example", "https://other.example", "http://localhost:1", "null"];
  expect(await Promise.all(origins.map(from))).toEqual([200, 200, 403, 403, 403]);
});
