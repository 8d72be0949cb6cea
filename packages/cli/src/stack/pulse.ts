import type { ChildProcess } from "node:child_process";

const BEAT_MS = 1000;
/** Far more than a busy machine causes: a kill costs the calls in flight, and counts against every agent there. */
const MOST_MISSED = 20;

/** Shows the command that started this service that its event loop still turns. */
export function startPulse(): void {
  setInterval(() => process.send?.("beat", undefined, undefined, () => {}), BEAT_MS).unref();
}

/** Nobody else would take a hung service's work. Silence is counted in beats, so that a laptop's sleep adds nothing. */
export function killWhenHung(child: ChildProcess, onHung: () => void, beatMs = BEAT_MS): void {
  let missed = 0;
  const timer = setInterval(() => {
    if (++missed !== MOST_MISSED) return;
    onHung();
    child.kill("SIGKILL");
  }, beatMs).unref();
  child.on("message", () => {
    missed = 0;
  });
  child.once("exit", () => clearInterval(timer));
}
