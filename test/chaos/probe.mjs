// Loaded into each service before its own code. It writes to the service's log, and changes nothing else.
import { isMainThread } from "node:worker_threads";
import { onStall } from "./stalls.mjs";

const log = (fields) => process.stdout.write(`${JSON.stringify(fields)}\n`);

if (isMainThread) {
  onStall((stall) => log({ msg: "probe: stalled", ...stall }));
  process.on("SIGUSR2", () => {
    // The second one collects what the first one's finalizers let go of.
    globalThis.gc();
    globalThis.gc();
    log({ msg: "probe: memory", ...process.memoryUsage() });
  });
}
