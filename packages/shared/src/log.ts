import { type Logger, pino } from "pino";
import type { Settings } from "./settings/index.ts";

export type { Logger };

export function createLogger(service: string, { logLevel, stack }: Settings): Logger {
  return pino({
    level: logLevel,
    base: { service, stack, pid: process.pid },
    formatters: { level: (level) => ({ level }) },
    // A Redis error carries its command's arguments, which may be a password or a whole transcript.
    redact: { paths: ["err.command.args"], remove: true },
  });
}
