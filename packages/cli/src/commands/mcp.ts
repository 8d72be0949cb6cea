import type { Client } from "@tutti/client";
import { serveOverStdio } from "@tutti/mcp/stdio";
import { loadSettings, type Settings } from "@tutti/shared/settings";
import { EXIT, type ExitCode } from "../exit.ts";
import { applyChanges, describeApplied, requireApplicable } from "../runs/changes.ts";
import { findServer, requireModels, withOwnStack } from "../runs/connection.ts";
import { checkFolder, readFolder } from "../runs/folder.ts";
import { howToResume } from "../runs/follow.ts";
import { isInterrupted } from "../runs/resume.ts";
import { firstSignal } from "../terminal/signals.ts";

export async function mcp({ dir = "." }: { dir?: string }): Promise<ExitCode> {
  checkFolder(dir);
  const settings = loadSettings();
  const services = servicesOnDemand(settings);
  let applying: Promise<unknown> = Promise.resolve();
  await serveOverStdio(
    {
      connect: services.connect,
      whyStalled: async (client, run) => ((await isInterrupted(client, run, settings)) ? howToResume(run) : undefined),
      folder: {
        upload: (client) => readFolder(dir, settings.home).upload(client),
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
