import type { Sandbox, SandboxSettings } from "@tutti/sandbox";
import type { Redis } from "ioredis";
import type { Cache } from "./home/cache.ts";
import type { Yard } from "./home/yard.ts";

/** Tutti's `Settings` fit this as they are. */
export type WorkshopSettings = SandboxSettings & {
  commandSeconds: number;
  setupSeconds: number;
  setupShareMb: number;
  cacheMb: number;
};

export type WorkshopOptions = {
  settings: WorkshopSettings;
  redis: Redis;
  keyPrefix: string;
  /** Default: the one that the settings ask for. */
  sandbox?: Sandbox;
};

/** What all copies of one process share. */
export type Tools = Required<WorkshopOptions> & { yard: Yard; cache: Cache };
