import { type Logger, pino } from "pino";
import { guardSettings, redactMessage } from "./access/secrets.ts";
import type { Settings } from "./settings/index.ts";

export type { Logger };

export function createLogger(service: string, settings: Settings): Logger {
  const { logLevel, stack } = settings;
  guardSettings(settings);
  return pino({
    level: logLevel,
    base: { service, stack, pid: process.pid },
    formatters: { level: (level) => ({ level }) },
    hooks: { streamWrite: redactMessage },
    // A Redis error carries its command's arguments, which may be a password or a whole transcript.
    redact: { paths: ["err.command.args"], remove: true },
  });
}
