import { fork } from "node:child_process";
import type { FieldError } from "@tutti/contract";
import { InputError } from "@tutti/contract";
import type { Settings } from "@tutti/shared/settings";
import { BIN } from "../installation.ts";
import { adopt } from "./child.ts";
import type { LogFile } from "./log-file.ts";
import { killWhenHung } from "./pulse.ts";
import type { Starting } from "./supervise.ts";

export const SERVICE_NAMES = ["conductor", "worker", "verifier"] as const;
export type ServiceName = (typeof SERVICE_NAMES)[number];

/** A service's one answer to the settings that it is sent. */
export type StartReport = { type: "ready"; url?: string } | { type: "refused"; code: string; errors: FieldError[] };

type ServiceOptions = {
  settings: Settings;
  log: LogFile;
  /** The process loads its code meanwhile, and gets its settings only then. */
  after: Promise<void>;
  onListening(url: string): void;
};

/** On top of `stopSeconds`: time to hand unfinished work back. */
const HAND_BACK_SECONDS = 5;

export function startServiceProcess(name: ServiceName, options: ServiceOptions): Starting {
  const { settings, log, after, onListening } = options;
  // The home is there for people who read `ps`.
  const args = ["supervised", name, settings.home];
  // Detached, so that Ctrl-C reaches only the command, which still needs its services to cancel the run.
  const child = fork(BIN, args, { detached: true, stdio: ["ignore", "pipe", "pipe", "ipc"] });
  const service = adopt(child, { name: `The ${name}`, log, graceSeconds: settings.stopSeconds + HAND_BACK_SECONDS });
  const reported = new Promise<StartReport>((resolve) => child.once("message", resolve));

  async function untilReady(): Promise<void> {
    await after;
    // If it has died by now, its last words say more than the failure to send would.
    child.send(settings, () => {});
    const report = await Promise.race([reported, service.failure()]);
    if (report instanceof Error) throw report;
    if (report.type === "refused") throw new InputError(report.code, report.errors);
    killWhenHung(child, () => log.write(`The ${name} hangs, and is killed.`));
    if (report.url) onListening(report.url);
  }
  return { ready: untilReady(), ended: service.ended, stop: service.stop };
}
