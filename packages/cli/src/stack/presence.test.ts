import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { claim, isPresent } from "./presence.ts";

function newFolder() {
  const folder = mkdtempSync("/tmp/tutti-presence-");
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}
const hangUp = (visitor) => visitor.destroy();

test("of many claims at once exactly one is granted, and the name is free again when that one closes", async () => {
  const folder = newFolder();
  for (let round = 0; round < 10; round++) {
    const granted = (await Promise.all(Array.from({ length: 8 }, () => claim(folder, "up", hangUp)))).filter(Boolean);
    expect(granted).toHaveLength(1);
    granted[0].close();
  }
  expect(readdirSync(folder)).toEqual([]);
});

test("the socket of a killed process is no presence, and is cleared away", async () => {
  const folder = newFolder();
  const script = `net.createServer().listen("${folder}/up-abcdef.live", () => process.kill(process.pid, "SIGKILL"))`;
  spawnSync(process.execPath, ["-e", script]);
  expect(readdirSync(folder)).toHaveLength(1);
  expect(await isPresent(folder, "up")).toBe(false);
  expect(readdirSync(folder)).toEqual([]);
});
