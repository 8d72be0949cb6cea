import { spawn } from "node:child_process";
import { on, once } from "node:events";
import { expect, onTestFinished, test, vi } from "vitest";
import { killWhenHung } from "./pulse.ts";

test("a service is left alone while it beats, and killed once it hangs", async () => {
  const program = 'setInterval(() => process.send("beat"), 100); process.on("message", () => { for (;;); });';
  const child = spawn(process.execPath, ["-e", program], { stdio: ["ignore", "ignore", "inherit", "ipc"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  await once(child, "message");
  const onHung = vi.fn();
  killWhenHung(child, onHung, 100);
  let beats = 0;
  for await (const _ of on(child, "message")) if (++beats === 25) break;
  expect(onHung).not.toHaveBeenCalled();

  child.send("hang");
  expect(await once(child, "exit")).toEqual([null, "SIGKILL"]);
  expect(onHung).toHaveBeenCalledOnce();
});
