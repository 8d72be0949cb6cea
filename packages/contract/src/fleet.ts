import { z } from "zod";
import { closedObject } from "./fields.ts";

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

const Machine = z.object({
  host: z.string(),
  pid: z.int(),
  equipment: Equipment.optional(),
  modelFaults: z.array(z.string()).describe("Why it could not call a model that the conductor assigns."),
  limits: z.record(z.string(), z.string()).describe("A digest of each setting that all processes must agree on."),
});

export const FleetProcess = z.object({
  id: z.string(),
  service: z.string().describe("conductor, worker or verifier"),
  version: z.string(),
  state: z.enum(["starting", "ready", "stopping"]),
  roles: z.array(z.string()).describe("The queues that it serves."),
  places: z.object({ total: z.int(), taken: z.int() }).describe("How many jobs it may work on at once, and does."),
  startedAt: z.string(),
  machine: Machine.optional().describe("Only an admin is shown this."),
});
export type FleetProcess = z.infer<typeof FleetProcess>;

const QueueDepth = z.object({
  queue: z.string(),
  waiting: z.int(),
  active: z.int(),
  delayed: z.int().describe("Put back for a while, as during a rate limit. More workers would not help these."),
});

export const DaySpend = z.object({
  tenant: z.string(),
  usd: z.number().describe("Of the models whose price is known."),
  tokens: z.number(),
  cap: z.object({ usd: z.number().optional(), tokens: z.number().optional() }).optional(),
  resetsAt: z.string().describe("The next midnight in UTC."),
});

export const FleetStatus = z.object({
  stack: z.string(),
  processes: z.array(FleetProcess),
  queues: z.array(QueueDepth),
  liveRuns: z.int().describe("Of all tenants: queued, running, or waiting for a person."),
  spend: z.array(DaySpend).describe("Today's, a few seconds behind. Only an admin is shown other tenants'."),
});
export type FleetStatus = z.infer<typeof FleetStatus>;

export const Diagnosis = z.object({
  subject: z.string().describe("Such as `redis`, `sandbox` or `model PROVIDER/NAME`."),
  status: z.enum(["ok", "warning", "fault", "skipped"]).describe("Only a fault keeps Tutti from doing its work."),
  message: z.string(),
  where: z.array(z.string()).optional().describe("The processes of which it is true."),
  fix: z.string().optional(),
});
export type Diagnosis = z.infer<typeof Diagnosis>;

export const CheckupRequest = closedObject({
  calls: z
    .enum(["none", "small", "full"])
    .default("small")
    .describe("How far to try models, search and MCP servers. `full` fills each model's whole window once."),
});
export type CheckupRequest = z.infer<typeof CheckupRequest>;

export const Checkup = z.object({ diagnoses: z.array(Diagnosis) });
export type Checkup = z.infer<typeof Checkup>;
