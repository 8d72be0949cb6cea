import { readFileSync } from "node:fs";
import type { Client } from "@tutti/client";
import type { Run } from "@tutti/contract";
import type { ExitCode } from "../exit.ts";
import { installedPath } from "../installation.ts";
import { hasChanges } from "../runs/changes.ts";
import { withOwnStack } from "../runs/connection.ts";
import { readFolder } from "../runs/folder.ts";
import { settingsWithModel } from "../runs/settings.ts";
import { submit } from "../runs/submit.ts";
import { printPatch, say } from "../terminal/output.ts";

export async function demo({ json }: { json?: boolean }): Promise<ExitCode> {
  const recording = installedPath("examples/demo/recording.json");
  const { label }: { label: string } = JSON.parse(readFileSync(recording, "utf8"));
  const task = readFileSync(installedPath("examples/demo/task.txt"), "utf8").trim();
  const dir = installedPath("examples/demo/project");

  // Half-made model settings are when people try the demo.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("TUTTI_MODEL")));
  const settings = settingsWithModel(`replay/${recording}`, env);

  async function afterwards(client: Client, run: Run): Promise<undefined> {
    if (json || !hasChanges(run)) return;
    say("\nThe patch, which the demo does not apply:");
    printPatch(await client.patch(run.id));
  }

  say(`${label}\n`);
  // Not registered: it has no dependencies, and should not be lent those of the installation around it.
  const folder = readFolder(dir);
  const code = await withOwnStack(settings, (client) =>
    submit(client, { task, checks: ["npm test"], policy: { verification: "V2" } }, { folder, json, afterwards }),
  );
  say(`\n${label}`);
  return code;
}
