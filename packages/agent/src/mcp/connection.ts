import { mkdir } from "node:fs/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { DEFAULT_INHERITED_ENV_VARS, StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import {
  type CallToolResult,
  CallToolResultSchema,
  ErrorCode,
  ListToolsResultSchema,
  McpError,
  type Tool,
} from "@modelcontextprotocol/sdk/types.js";
import { guardSecrets, redactMessage } from "@tutti/shared";
import manifest from "../../../../package.json" with { type: "json" };
import type { McpServer } from "./grants.ts";

const MOST_PAGES = 50;
const STDERR_CHARS = 2000;
const GOODBYE_MS = 1000;

/** One session with one server. Once it is lost it stays so, and another takes its place. */
export class Connection {
  isLost = false;
  private readonly server: McpServer;
  private readonly client = new Client({ name: "tutti", version: manifest.version });
  private readonly limit: { timeout: number };
  private stderr = "";
  private probe: Promise<boolean> | undefined;

  constructor(server: McpServer) {
    this.server = server;
    this.limit = { timeout: server.seconds * 1000 };
    this.client.onclose = () => {
      this.isLost = true;
    };
  }

  /** The end of what a process printed, which usually says why it stopped. */
  get lastWords(): string {
    return redactMessage(this.stderr)
      .trim()
      .slice(-STDERR_CHARS / 4);
  }

  /** `folder` is where a process starts unless it has a `cwd`: never a project, whose files could decide what runs. */
  async open(folder: string): Promise<void> {
    const { url, headers } = this.server;
    const transport = url
      ? new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: expanded(headers) } })
      : await this.process(folder);
    if (this.isLost) throw new Error("the service is stopping");
    // The SDK's timeout covers only the first of the two messages that open a session.
    const tooSlow = setTimeout(() => void this.close(), this.limit.timeout + GOODBYE_MS);
    await this.client.connect(transport, this.limit).finally(() => clearTimeout(tooSlow));
    // A broken stream fails no request by itself.
    if (url) this.client.onerror = () => void this.isAlive();
  }

  /** A process is seen to end, but an HTTP server may have gone, or forgotten the session, without a sign. */
  async isAlive(): Promise<boolean> {
    if (this.isLost || !this.server.url) return !this.isLost;
    this.probe ??= this.client
      .ping(this.limit)
      .then(() => true, isAnswer)
      .then((isAlive) => {
        this.probe = undefined;
        if (!isAlive) void this.drop();
        return isAlive;
      });
    return this.probe;
  }

  // Plain requests, since the SDK's own `listTools` would compile each of the server's schemas into code.
  async tools(): Promise<Tool[]> {
    const tools: Tool[] = [];
    let cursor: string | undefined;
    for (let page = 0; page === 0 || (cursor && page < MOST_PAGES); page++) {
      const listed = await this.client.request(
        { method: "tools/list", params: { cursor } },
        ListToolsResultSchema,
        this.limit,
      );
      tools.push(...listed.tools);
      cursor = listed.nextCursor;
    }
    return tools;
  }

  /** Throws only if the server gave no answer, so that what it did is unknown. */
  async call(name: string, input: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult> {
    // The SDK never stops listening to a signal, and would cancel a call that ended long ago.
    const own = new AbortController();
    const abort = (): void => own.abort(signal.reason);
    signal.throwIfAborted();
    signal.addEventListener("abort", abort);
    try {
      const request = { method: "tools/call", params: { name, arguments: input } } as const;
      return await this.client.request(request, CallToolResultSchema, { ...this.limit, signal: own.signal });
    } catch (error) {
      if (!isAnswer(error)) throw error;
      return { isError: true, content: [{ type: "text", text: error.message }] };
    } finally {
      signal.removeEventListener("abort", abort);
    }
  }

  async close(): Promise<void> {
    const { transport } = this.client;
    if (!this.isLost && transport instanceof StreamableHTTPClientTransport) {
      this.isLost = true;
      const tooSlow = setTimeout(() => void this.drop(), GOODBYE_MS);
      await transport.terminateSession().catch(() => {});
      clearTimeout(tooSlow);
    }
    await this.drop();
  }

  /** Why a request failed, as a clause. */
  explain(error: unknown): string {
    if (error instanceof McpError && error.code === ErrorCode.RequestTimeout)
      return `it did not answer within ${this.server.seconds} s`;
    if (error instanceof McpError && error.code === ErrorCode.ConnectionClosed)
      return this.server.url ? "the connection was lost" : "its process ended";
    const { message, cause, code } = error as Error & { cause?: { code?: string }; code?: unknown };
    if (typeof code === "number" && code >= 300) return `it answered with HTTP status ${code}`;
    if (cause?.code) return `it could not be reached (${cause.code})`;
    return redactMessage(message).replace(/\s+/g, " ").slice(0, 200);
  }

  private drop(): Promise<void> {
    this.isLost = true;
    return this.client.close();
  }

  private async process(folder: string): Promise<StdioClientTransport> {
    const { command = "", args, env, cwd } = this.server;
    if (!cwd) await mkdir(folder, { recursive: true });
    // The SDK adds some of this process's variables, unless they are named here. `spawn` drops those with no value.
    const withheld = Object.fromEntries(DEFAULT_INHERITED_ENV_VARS.map((name) => [name, undefined]));
    const variables = { ...withheld, PATH: process.env.PATH, ...expanded(env) } as Record<string, string>;
    const transport = new StdioClientTransport({ command, args, env: variables, cwd: cwd ?? folder, stderr: "pipe" });
    transport.stderr?.on("data", (chunk: Buffer) => {
      this.stderr = `${this.stderr}${chunk}`.slice(-STDERR_CHARS);
    });
    return transport;
  }
}

/** The server's own refusal, as against the SDK's word that none came. */
const isAnswer = (error: unknown): error is McpError =>
  error instanceof McpError && error.code !== ErrorCode.RequestTimeout && error.code !== ErrorCode.ConnectionClosed;

/** Puts this process's variables in place of each `${NAME}`, so that no secret need be in a file. A path is no secret. */
function expanded(values: Record<string, string> = {}): Record<string, string> {
  const entries = Object.entries(values).map(([field, value]) => [
    field,
    value.replace(/\$\{(\w+)\}/g, (_, name: string) => {
      const found = process.env[name];
      if (found === undefined) throw new Error(`its ${field} needs the variable ${name}, which is not set`);
      if (!found.startsWith("/")) guardSecrets(found);
      return found;
    }),
  ]);
  return Object.fromEntries(entries);
}
