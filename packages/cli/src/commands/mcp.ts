import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join, sep } from "node:path";
import type { Client } from "@tutti/client";
import { InputError } from "@tutti/contract";
import { serveOverStdio } from "@tutti/mcp/stdio";
import { loadSettings, type Settings } from "@tutti/shared/settings";
import { EXIT, type ExitCode } from "../exit.ts";
import { applyChanges, describeApplied, requireApplicable } from "../runs/changes.ts";
import { findServer, requireModels, withOwnStack } from "../runs/connection.ts";
import { checkFolder, readFolder } from "../runs/folder.ts";
import { howToResume } from "../runs/follow.ts";
import { isInterrupted } from "../runs/resume.ts";
import { firstSignal } from "../terminal/signals.ts";

export async function mcp(flags: { dir?: string }): Promise<ExitCode> {
  const { dir = "." } = flags;
  checkFolder(dir);
  const settings = loadSettings();
  const services = servicesOnDemand(settings);
  let applying: Promise<unknown> = Promise.resolve();
  await serveOverStdio(
    {
      connect: services.connect,
      whyStalled: async (client, run) => ((await isInterrupted(client, run, settings)) ? howToResume(run) : undefined),
      folder: {
        async upload(client) {
          if (flags.dir === undefined) requireProject(process.cwd());
          return readFolder(dir, settings.home).upload(client);
        },
        async apply(client, run, { partial, signal }) {
          requireApplicable(run, partial, "call again with partial: true");
          const turn = applying.then(() => applyChanges(client, run, dir, signal));
          applying = turn.catch(() => {});
          const applied = await turn;
          const text = describeApplied(applied, run, dir);
          if (applied.outcome === "refused") throw new Error(text);
          return text;
        },
      },
    },
    firstSignal("SIGINT", "SIGTERM", "SIGHUP"),
  );
  await applying;
  await services.stop();
  return EXIT.ok;
}

/** An assistant with no project open starts its servers in the home folder or the root, and nobody means to send those. */
function requireProject(folder: string): void {
  const home = existsSync(homedir()) ? realpathSync(homedir()) : sep;
  if (!join(home, sep).startsWith(join(folder, sep))) return;
  const ways = "Pass use_folder: false, or have the user add --dir FOLDER to the arguments of `tutti mcp`.";
  throw InputError.at(
    "",
    `Tutti was started in ${folder}, which holds all of the user's files and is no project. ${ways}`,
  );
}

/** An assistant starts its servers with every conversation, and most never call one. So nothing starts until then. */
function servicesOnDemand(settings: Settings): { connect(): Promise<Client>; stop(): Promise<void> } {
  let own: Promise<Client> | undefined;
  let stopped: Promise<void> | undefined;
  let leave = (): void => {};
  const left = new Promise<void>((resolve) => {
    leave = resolve;
  });
  const startOwn = (): Promise<Client> =>
    new Promise((resolve, reject) => {
      stopped = withOwnStack(settings, (client) => {
        resolve(client);
        return left;
      }).catch((error: unknown) => {
        own = undefined;
        reject(error);
      });
    });
  return {
    async connect() {
      const server = own ? undefined : await findServer(settings);
      requireModels(server?.unusableModels);
      if (server) return server.client;
      own ??= startOwn();
      return own;
    },
    async stop() {
      leave();
      await stopped;
    },
  };
}
