import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import type { Started } from "../command/session.ts";
import { SYSTEM_ENV } from "../host/paths.ts";
import { NoSandbox } from "../sandbox.ts";

/**
 * Where no namespace ends a command's processes, `script` does. It runs when its input closes, which also happens when
 * the service is killed.
 */
export function watchdog(script: string, argument: number): () => Promise<void> {
  const dog = spawn("/bin/sh", ["-c", `read -r _\n${script}`, "watchdog", `${argument}`], {
    env: SYSTEM_ENV,
    cwd: "/",
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  const done = once(dog, "exit").then(
    ([code]) => code === 0,
    () => false,
  );
  return async () => {
    dog.stdin?.destroy();
    if (!(await done)) throw new NoSandbox("The command's processes could not be ended.");
  };
}

/** For a child that leads a process group. A process that leaves the group escapes this. */
export function endedAsGroup(child: ChildProcess): Started {
  return { child, end: child.pid ? watchdog('kill -s KILL -- "-$1"; exit 0', child.pid) : async () => {} };
}
