import { join } from "node:path";
import type { Tool } from "@modelcontextprotocol/sdk/types.js";
import type { Settings } from "@tutti/shared";
import type { Connection } from "./connection.ts";
import { grantsOf } from "./grants.ts";

/** `output` is what its process last printed, which is for the operator alone. */
export type Fault = { fault: string; output?: string };
type Slot = { connection: Connection; opened: Promise<Fault | undefined> };

/** This process's sessions with the operator's servers. Each is opened when it is first needed, and again if lost. */
export class McpServers {
  private readonly settings: Pick<Settings, "mcpServers" | "home">;
  private readonly slots = new Map<string, Slot>();
  private isClosed = false;

  constructor(settings: Pick<Settings, "mcpServers" | "home">) {
    this.settings = settings;
  }

  async connect(name: string): Promise<Connection | Fault> {
    const server = this.settings.mcpServers[name];
    if (!server) return { fault: "it is not in this service's settings" };
    const { Connection } = await import("./connection.ts");
    const earlier = this.slots.get(name);
    if (earlier && !earlier.connection.isLost) {
      const fault = await earlier.opened;
      if (fault || (await earlier.connection.isAlive())) return fault ?? earlier.connection;
    }
    if (this.isClosed) return { fault: "the service is stopping" };
    // Of those who find it lost together, only the first opens another.
    const current = this.slots.get(name);
    const slot = current && current !== earlier ? current : this.open(name, new Connection(server));
    return (await slot.opened) ?? slot.connection;
  }

  async tools(name: string): Promise<Tool[] | Fault> {
    const connection = await this.connect(name);
    return "fault" in connection
      ? connection
      : connection.tools().catch((error: unknown) => faultOf(connection, error));
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all([...this.slots.values()].map(({ connection }) => connection.close()));
  }

  private open(name: string, connection: Connection): Slot {
    const opened = connection.open(join(this.settings.home, "mcp", name)).then(
      () => undefined,
      (error: unknown) => {
        void connection.close();
        return faultOf(connection, error);
      },
    );
    const slot = { connection, opened };
    this.slots.set(name, slot);
    return slot;
  }
}

export const faultOf = (connection: Connection, error: unknown): Fault => ({
  fault: connection.explain(error),
  output: connection.lastWords || undefined,
});

/** `tools` are the names that agents get. The server lacks the `missing`, and has `others` that are not granted. */
export type McpTrial = { name: string } & (Fault | { tools: string[]; missing: string[]; others: string[] });

/** Connects to each server once, and holds its tools against the settings. */
export async function tryMcpServers(settings: Pick<Settings, "mcpServers" | "home">): Promise<McpTrial[]> {
  const servers = new McpServers(settings);
  const trials = Object.entries(settings.mcpServers).map(async ([name, server]): Promise<McpTrial> => {
    const listed = await servers.tools(name);
    if ("fault" in listed) return { name, ...listed };
    const offered = listed.map((tool) => tool.name);
    const grants = grantsOf(name, server);
    return {
      name,
      tools: grants.flatMap((grant) => (offered.includes(grant.tool) ? grant.name : [])),
      missing: grants.flatMap(({ tool }) => (offered.includes(tool) ? [] : tool)),
      others: offered.filter((tool) => !grants.some((grant) => grant.tool === tool)),
    };
  });
  return Promise.all(trials).finally(() => servers.close());
}

/** A session is shared, so an agent that must stop leaves it to open or fail by itself. */
export function unlessAborted<Value>(promise: Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = (): void => reject(signal.reason);
    signal.addEventListener("abort", abort);
    promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
