import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { fileURLToPath, pathToFileURL } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

const STOP_SIGNALS = ["SIGINT", "SIGTERM"];

/** An exit, unlike death by a signal, runs the handlers that end the child processes. */
export function exitOnStopSignals() {
  for (const signal of STOP_SIGNALS) process.on(signal, () => process.exit(128 + constants.signals[signal]));
}

export function fail(message) {
  console.error(message);
  process.exit(1);
}

/**
 * Runs a command with all its output on stderr, since stdout is kept for the answer. A signal ends the command and
 * then this process.
 */
export async function succeeds([command, ...args]) {
  const child = spawn(command, args, { cwd: root, stdio: ["ignore", 2, 2] });
  let received;
  const passOn = (signal) => {
    received = signal;
    child.kill(signal);
  };
  for (const signal of STOP_SIGNALS) process.on(signal, passOn);
  const [code] = await once(child, "exit").catch((error) => {
    console.error(`Could not run ${command}: ${error.message}`);
    return [];
  });
  for (const signal of STOP_SIGNALS) process.off(signal, passOn);
  if (received) process.exit(128 + constants.signals[received]);
  return code === 0;
}

export async function build() {
  if (!(await succeeds([process.execPath, "scripts/build.mjs"]))) fail("The build failed.");
}

/** Runs a Node program in this very process, so that signals, the terminal and the exit code are its own. */
export async function become(script, args) {
  process.argv = [process.execPath, script, ...args];
  await import(pathToFileURL(script));
}
