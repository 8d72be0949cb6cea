import { readFileSync } from "node:fs";
import type { ExitCode } from "../exit.ts";
import { installedPath } from "../installation.ts";
import { withOwnStack } from "../runs/connection.ts";
import { settingsWithModel } from "../runs/settings.ts";
import { submit } from "../runs/submit.ts";
import { say } from "../terminal/output.ts";

export async function demo({ json }: { json?: boolean }): Promise<ExitCode> {
  const recording = installedPath("examples/demo/recording.json");
  const { label }: { label: string } = JSON.parse(readFileSync(recording, "utf8"));
  const task = readFileSync(installedPath("examples/demo/task.txt"), "utf8").trim();
  const dir = installedPath("examples/demo/project");

  // Half-made model settings are when people try the demo.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("TUTTI_MODEL")));
  const settings = settingsWithModel(`replay/${recording}`, env);

  say(`${label}\n`);
  const code = await withOwnStack(settings, (client) => submit(client, { task }, { dir, json }));
  say(`\n${label}`);
  return code;
}
