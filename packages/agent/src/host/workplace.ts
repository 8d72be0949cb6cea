import type { Backbone } from "@tutti/shared";
import { Workshop } from "@tutti/workshop";
import { TenantSnapshots } from "@tutti/workspace";
import { LearnedWindows } from "../context/windows.ts";
import { McpServers } from "../mcp/servers.ts";
import { type Fleet, openFleet } from "./fleet.ts";

/** What a process has for all its jobs. */
export type Workplace = {
  backbone: Backbone;
  fleet: Fleet;
  snapshots: TenantSnapshots;
  workshop: Workshop;
  windows: LearnedWindows;
  mcp: McpServers;
  close(): Promise<void>;
};

export async function openWorkplace(backbone: Backbone): Promise<Workplace> {
  const { settings, redis, keys } = backbone;
  const fleet = await openFleet(backbone);
  const workshop = new Workshop({ settings, redis, keyPrefix: keys.prefix });
  const snapshots = new TenantSnapshots(redis, keys);
  const mcp = new McpServers(settings);
  const close = async (): Promise<void> => void (await Promise.all([fleet.close(), workshop.close(), mcp.close()]));
  return { backbone, fleet, snapshots, workshop, windows: new LearnedWindows(), mcp, close };
}
