import { createHash } from "node:crypto";
import { hostname } from "node:os";
import type { FleetProcess } from "@tutti/contract";
import { Models } from "@tutti/models";
import { modelOptions, type SettingName, type Settings, variableOf } from "../settings/index.ts";

export type Machine = NonNullable<FleetProcess["machine"]>;

/** Each process holds its own calls to these, so one that differs from the rest makes a hole in a cap. */
const FLEET_WIDE: SettingName[] = ["dailyUsd", "dailyTokens", "dailyCaps", "fleetModelCalls", "modelLimits", "prices"];

/** `assigned` are the asker's models. A worker needs their keys, whatever models its own settings name. */
export function describeMachine(settings: Settings, assigned: string[]): Machine {
  const models = new Models(modelOptions(settings));
  return {
    host: hostname(),
    pid: process.pid,
    modelFaults: assigned.flatMap((name) => models.check(name) ?? []),
    limits: Object.fromEntries(FLEET_WIDE.map((name) => [variableOf(name), digest(settings[name])])),
  };
}

function digest(value: unknown): string {
  const inOrder = (_key: string, part: unknown): unknown =>
    part && typeof part === "object"
      ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)))
      : part;
  return createHash("sha256").update(JSON.stringify({ value }, inOrder)).digest("hex").slice(0, 8);
}
