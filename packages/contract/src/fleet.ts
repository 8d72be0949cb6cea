import { z } from "zod";

const Fault = z.object({ fault: z.string().describe("Why it cannot be used, and the way to mend that.") });

/** What a process found when it tried the programs that its jobs need. */
export const Equipment = z.object({
  git: z.union([z.object({ version: z.string() }), Fault]),
  sandbox: z
    .union([
      z.object({
        kind: z.enum(["bubblewrap", "macos", "container"]),
        shortcomings: z.array(z.string()).describe("Guards that cannot be had there."),
      }),
      Fault,
    ])
    .optional()
    .describe("Absent where no commands are run."),
});
export type Equipment = z.infer<typeof Equipment>;

export const FleetProcess = z.object({
  id: z.string(),
  service: z.string().describe("conductor, worker or verifier"),
  state: z.enum(["starting", "ready", "stopping"]),
  roles: z.array(z.string()).describe("The queues that it serves."),
  places: z.object({ total: z.int(), taken: z.int() }).describe("How many jobs it may work on at once, and does."),
  startedAt: z.string(),
  machine: z
    .object({ host: z.string(), pid: z.int(), equipment: Equipment.optional() })
    .optional()
    .describe("Only the operator is shown this."),
});
export type FleetProcess = z.infer<typeof FleetProcess>;

export const QueueDepth = z.object({
  queue: z.string(),
  waiting: z.int(),
  active: z.int(),
  delayed: z.int().describe("Put back for a while, as during a rate limit. More workers would not help these."),
});
export type QueueDepth = z.infer<typeof QueueDepth>;

export const FleetStatus = z.object({
  stack: z.string(),
  processes: z.array(FleetProcess),
  queues: z.array(QueueDepth),
  liveRuns: z.int().describe("Of all tenants: queued, running, or waiting for a person."),
});
export type FleetStatus = z.infer<typeof FleetStatus>;
