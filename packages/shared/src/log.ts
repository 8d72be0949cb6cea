import { type DestinationStream, destination, type Logger, pino } from "pino";
import { guardSettings, redactMessage } from "./access/secrets.ts";
import type { Settings } from "./settings/index.ts";

export type { Logger };

export function createLogger(service: string, settings: Settings): Logger {
  const { logLevel, stack } = settings;
  guardSettings(settings);
  return pino(
    {
      level: logLevel,
      base: { service, stack, pid: process.pid },
      formatters: { level: (level) => ({ level }) },
      hooks: { streamWrite: redactMessage },
      // A Redis error carries its command's arguments, which may be a password or a whole transcript.
      redact: { paths: ["err.command.args"], remove: true },
    },
    stdoutOnceATurn(),
  );
}

/** One write for the lines of a turn of the event loop, and after the work that they tell of. */
function stdoutOnceATurn(): DestinationStream {
  const stdout = destination({ sync: true });
  let held = "";
  const flush = (): void => {
    process.off("exit", flush);
    stdout.write(held);
    held = "";
  };
  return {
    write(line) {
      if (!held) {
        process.on("exit", flush);
        setImmediate(flush);
      }
      held += line;
    },
  };
}
