import type { ChildProcess } from "node:child_process";
import { createInterface } from "node:readline";
import type { LogFile } from "./log-file.ts";
import type { Running } from "./supervise.ts";

const LAST_LINES = 12;

type Child = Running & {
  /** What to throw if it ends before it is ready. */
  failure(): Promise<Error>;
};

/** Logs a process's output. Stopping it is SIGTERM, and SIGKILL if it is still there after `graceSeconds`. */
export function adopt(child: ChildProcess, options: { name: string; log: LogFile; graceSeconds: number }): Child {
  const { name, log, graceSeconds } = options;
  const lastLines: string[] = [];
  const note = (line: string): void => {
    log.write(line);
    if (lastLines.push(line.slice(0, 500)) > LAST_LINES) lastLines.shift();
  };
  for (const input of [child.stdout, child.stderr]) if (input) createInterface({ input }).on("line", note);
  child.on("error", (error) => note(error.message));

  const ended = new Promise<string>((resolve) => {
    child.once("close", (code, signal) => resolve(signal ? `was ended by ${signal}` : `exited with code ${code}`));
  });
  return {
    ended,
    async failure() {
      const how = await ended;
      return new Error([`${name} ${how} before it was ready.`, ...lastLines].join("\n  "));
    },
    async stop() {
      child.kill("SIGTERM");
      const timer = setTimeout(() => child.kill("SIGKILL"), graceSeconds * 1000);
      await ended;
      clearTimeout(timer);
    },
  };
}
