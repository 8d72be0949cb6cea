import { join } from "node:path";
import { Client } from "@tutti/client";
import { InputError } from "@tutti/contract";
import { adminToken, loadSettings, unusableModels } from "@tutti/shared/settings";
import { EXIT, type ExitCode } from "../exit.ts";
import { logPath } from "../stack/log-file.ts";
import { startStack } from "../stack/stack.ts";
import { claimUp, findUp, type UpRecord } from "../stack/up-claim.ts";
import { print, say } from "../terminal/output.ts";
import { firstSignal } from "../terminal/signals.ts";
import { LINK_TERMS, signInLink } from "./dashboard.ts";

export async function up(flags: { host?: string; port?: string }): Promise<ExitCode> {
  const settings = loadSettings({ flags });
  const { home } = settings;
  let publish: (record: UpRecord) => void = () => {};
  const record = new Promise<UpRecord>((resolve) => {
    publish = resolve;
  });
  const claim = await claimUp(home, record);
  if (!claim) {
    const other = await findUp(home);
    if (!other) return up(flags);
    throw InputError.at("", `\`tutti up\` is already running for ${home}: ${other.url}, process ${other.pid}.`);
  }

  try {
    const token = adminToken(settings);
    const stack = await startStack(settings, say);
    const stopAsked = firstSignal("SIGINT", "SIGTERM");
    const problem = unusableModels(settings);
    const advice = problem && `${problem}\nThen start \`tutti up\` again.`;
    publish({ url: stack.url, token, pid: process.pid, unusableModels: advice });
    const link = await signInLink(new Client({ url: stack.url, token }));
    print(`Tutti is up at ${stack.url}`);
    print(`Open:  ${link}`);
    print(`       It ${LINK_TERMS}. \`tutti dashboard\` prints another.`);
    print(`Token: in ${settings.token ? "your settings (TUTTI_TOKEN)" : join(home, "token")}`);
    print(`Logs:  ${logPath(home, settings.stack)}`);
    if (advice) say(`Runs will be refused. ${advice}`);

    await stopAsked;
    claim.close();
    say("Stopping. Press Ctrl-C again to leave at once.");
    await stack.stop();
    return EXIT.ok;
  } finally {
    claim.close();
  }
}
