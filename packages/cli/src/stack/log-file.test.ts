import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, utimesSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { LogFile, logPath } from "./log-file.ts";

function newHome() {
  const home = mkdtempSync(join(tmpdir(), "tutti-logs-"));
  onTestFinished(() => rmSync(home, { recursive: true }));
  return home;
}

test("a log that keeps growing keeps its newest lines in two files of bounded size", () => {
  const home = newHome();
  const log = new LogFile(home, "main");
  for (let line = 0; line < 200; line++) log.write(`${"x".repeat(100_000)} ${line}`);
  const files = readdirSync(join(home, "logs"));
  expect(files).toEqual(["main.log", "main.log.1"]);
  for (const file of files) expect(statSync(join(home, "logs", file)).size).toBeLessThan(5_500_000);
  expect(readFileSync(logPath(home, "main"), "utf8").endsWith(" 199\n")).toBe(true);
});

test("only the newest twenty logs are kept", () => {
  const home = newHome();
  for (let run = 10; run < 40; run++) {
    new LogFile(home, `run${run}`).write("hello");
    utimesSync(logPath(home, `run${run}`), run, run);
  }
  expect(readdirSync(join(home, "logs"))).toEqual(Array.from({ length: 20 }, (_, index) => `run${20 + index}.log`));
});
