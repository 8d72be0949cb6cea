import { hash, randomBytes } from "node:crypto";
import { existsSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { isRunning } from "@tutti/workspace";
import { statsOf } from "../disk/walk.ts";

export const HEARTBEAT_MS = 60_000;
const SILENT_ELSEWHERE_MS = 10 * HEARTBEAT_MS;
/** A live id may be another process's by now, but a laptop may also have slept. */
const SILENT_HERE_MS = 24 * 3_600_000;

export const randomName = (): string => randomBytes(6).toString("hex");

/** Containers may share a home, and a process id means something only in its own. */
function processSpace(): string {
  const namespace = existsSync("/proc/self/ns/pid") ? readlinkSync("/proc/self/ns/pid") : "";
  return hash("sha256", hostname() + namespace).slice(0, 8);
}

export const newOwnerName = (): string => `${processSpace()}-${process.pid}-${randomName()}`;

/** An owner is a folder in `owners`, named after its process, which touches it for as long as it lives. */
export function isAlive(owners: string, name: string): boolean {
  const stats = statsOf(`${owners}/${name}`);
  if (!stats) return false;
  const [space, pid] = name.split("-");
  const silence = Date.now() - stats.mtimeMs;
  return space === processSpace() ? isRunning(Number(pid)) && silence < SILENT_HERE_MS : silence < SILENT_ELSEWHERE_MS;
}
