import type { Sandbox, SandboxSettings } from "@tutti/sandbox";
import type { Redis } from "ioredis";
import type { Cache } from "./home/cache.ts";
import type { Yard } from "./home/yard.ts";

/** Tutti's `Settings` fit this as they are. */
type WorkshopSettings = SandboxSettings & {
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
export type SharedTools = Required<WorkshopOptions> & { yard: Yard; cache: Cache };

/** The tenant is part of every key, on disk and in Redis, so that nothing made for one is ever given to another. */
export type Tools = SharedTools & { tenant: string };
