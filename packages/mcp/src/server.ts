import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import type { Client } from "@tutti/client";
import { closedObject, LIMITS, type Run, type RunRequest } from "@tutti/contract";
import { z } from "zod";
import manifest from "../../../package.json" with { type: "json" };
import { type Call, follow } from "./follow.ts";
import type { Host } from "./host.ts";
import { patchOf, summaryOf } from "./summary.ts";

const PATCH_PAGE_CHARS = 40_000;
const LATEST_RUNS = 10;

// These schemas give only the types, which keeps them short for the model. The conductor checks the rest.
const run_id = z.string().regex(/^run_\w+$/, "is not a run's id");
const wait_seconds = z
  .number()
  .min(0)
  .max(LIMITS.waitSeconds)
  // Many clients give a call 60 s.
  .default(40)
  .describe("How long to wait for the run to end or ask. It goes on either way.");
const TASK = {
  task: z.string().describe("The whole task. The team sees nothing of your conversation."),
  checks: z.array(z.string()).optional().describe("Commands that must pass on the result, such as `npm test`."),
  protect: z.array(z.string()).optional().describe("Paths that must not change."),
  setup: z.string().optional().describe("A command that installs dependencies, such as `npm ci`."),
  policy: z.string().optional().describe("A preset's name. Leave it out unless the user names one."),
  from: run_id.optional().describe("A finished run to follow up, on its files and with its work."),
  max_usd: z.number().optional(),
  wait_seconds,
};
const SENT_FILES = {
  files: z.record(z.string(), z.string()).optional().describe("The files to work on, as path: text."),
  git: z.string().optional().describe("Or the https URL of a repository."),
  ref: z.string().optional().describe("Its branch, tag or commit."),
};
const OWN_FOLDER = { use_folder: z.boolean().optional().describe("False for a task that needs none of the files.") };
type Source = z.infer<z.ZodObject<typeof SENT_FILES & typeof OWN_FOLDER>>;

const READS = { readOnlyHint: true, openWorldHint: false };

function resultOf(fields: Record<string, unknown>): CallToolResult {
  const text = JSON.stringify(fields);
  return { content: [{ type: "text", text }], structuredContent: JSON.parse(text) };
}

/** Tutti as tools for a coding assistant. What a tool throws, the SDK gives to the model as that call's error. */
export function createServer(host: Host): McpServer {
  const { folder, stopping } = host;
  const server = new McpServer({ name: "tutti", title: "Tutti", version: manifest.version });

  async function report(
    call: Call,
    seconds: number,
    obtain: (client: Client) => Promise<Run>,
  ): Promise<CallToolResult> {
    // Starting the services and uploading count too, since the client's clock runs meanwhile.
    const deadline = Date.now() + seconds * 1000;
    const client = await host.connect();
    const run = await follow(client, await obtain(client), call, { deadline, stopping });
    return { ...resultOf(await summaryOf(client, run, host)), isError: run.status === "failed" };
  }

  async function workspaceOf(client: Client, source: Source, from?: string): Promise<RunRequest["workspace"]> {
    const { files, git, ref, use_folder = true } = source;
    if (folder) return use_folder && from === undefined ? folder.upload(client) : undefined;
    if (files && git !== undefined) throw new Error("Give `files` or `git`, not both.");
    if (ref !== undefined && git === undefined) throw new Error("`ref` needs `git`.");
    return files ? { files } : git === undefined ? undefined : { git, ref };
  }

  server.registerTool(
    "start_task",
    {
      description: `Hand a task to Tutti, a team of agents that checks its own work. It works on ${folder ? "a copy of the project's folder" : "the files that you send, if any"}, and gives an answer and perhaps a patch. A run can take minutes, and costs money.`,
      inputSchema: closedObject({ ...TASK, ...(folder ? OWN_FOLDER : SENT_FILES) }),
      annotations: { destructiveHint: false },
    },
    ({ task, checks, protect, setup, policy, from, max_usd, wait_seconds, ...source }, call) =>
      report(call, wait_seconds, async (client) => {
        const workspace = await workspaceOf(client, source, from);
        const caps = max_usd === undefined ? undefined : { usd: max_usd };
        call.signal.throwIfAborted();
        return client.submit({ task, workspace, checks, protect, setup, policy, from, caps });
      }),
  );

  server.registerTool(
    "get_run",
    {
      description:
        "Wait for a run, and get its progress, question or result. Only `completed` means verified; `partial` lists gaps. With no run_id, lists the latest runs.",
      inputSchema: closedObject({ run_id: run_id.optional(), wait_seconds }),
      annotations: READS,
    },
    async ({ run_id, wait_seconds }, call) => {
      if (run_id) return report(call, wait_seconds, (client) => client.get(run_id));
      const { runs } = await (await host.connect()).list({ limit: LATEST_RUNS });
      return resultOf({
        runs: runs.map(({ id, status, title, createdAt }) => ({ run_id: id, status, title, createdAt })),
      });
    },
  );

  server.registerTool(
    "reply",
    {
      description: "Answer a run's question, or steer a run that is at work.",
      inputSchema: closedObject({ run_id, text: z.string(), wait_seconds }),
      annotations: { destructiveHint: false },
    },
    ({ run_id, text, wait_seconds }, call) => report(call, wait_seconds, (client) => client.reply(run_id, text)),
  );

  server.registerTool(
    "approve",
    {
      description: "Pass on the user's decision on the plan or tool call that a run waits with. Never decide for them.",
      inputSchema: closedObject({
        run_id,
        approval: z.string().describe("The run's `waiting.approval`."),
        approved: z.boolean(),
        reason: z.string().optional(),
        wait_seconds,
      }),
      annotations: { destructiveHint: true, idempotentHint: true },
    },
    ({ run_id, approval, wait_seconds, ...decision }, call) =>
      report(call, wait_seconds, (client) => client.decide(run_id, approval, decision)),
  );

  server.registerTool(
    "cancel_run",
    {
      description: "Stop a run for good.",
      inputSchema: closedObject({ run_id }),
      annotations: { destructiveHint: true, idempotentHint: true, openWorldHint: false },
    },
    ({ run_id }, call) => report(call, 0, (client) => client.cancel(run_id)),
  );

  server.registerTool(
    "get_patch",
    {
      description: "Read a finished run's change, as `git apply` takes it. A long one comes in pages.",
      inputSchema: closedObject({
        run_id,
        offset: z.int().min(0).default(0).describe("The last page's `next_offset`."),
      }),
      annotations: READS,
    },
    async ({ run_id, offset }) => {
      const whole = await patchOf(await host.connect(), run_id);
      const page = whole.slice(offset, offset + PATCH_PAGE_CHARS).replace(/[\ud800-\udbff]$/, "");
      const end = offset + page.length;
      return resultOf({ patch: page, next_offset: end < whole.length ? end : undefined });
    },
  );

  if (folder)
    server.registerTool(
      "apply_patch",
      {
        description: "Write a run's change into the project's folder: all of it or nothing, keeping edits made since.",
        inputSchema: closedObject({ run_id, partial: z.boolean().optional().describe("True to apply a partial run.") }),
        annotations: { destructiveHint: true, idempotentHint: true, openWorldHint: false },
      },
      async ({ run_id, partial }, { signal }) => {
        const client = await host.connect();
        const text = await folder.apply(client, await client.get(run_id), { partial, signal });
        return { content: [{ type: "text", text }] };
      },
    );
  return server;
}
