import { randomUUID } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client } from "@tutti/client";
import { startConductor } from "@tutti/conductor";
import { loadSettings, openBackbone } from "@tutti/shared";
import { startVerifier } from "@tutti/verifier";
import { startWorker } from "@tutti/worker";
import { openWorkplace } from "../../packages/agent/src/host/workplace.ts";
import { serveSite } from "../support/site.ts";
import { PAGES } from "./tasks/research.ts";

export const TENANT = "eval";
const JUDGE_MS = 60_000;

/** Any other setting of the user's, such as a tier's model or an MCP server, would favour one arm. */
const SHARED_SETTINGS = [
  ...["model", "modelUrl", "modelKey", "modelStream", "modelOutputTokens", "modelLimits", "prices"],
  ...["modelTimeoutSeconds", "modelIdleSeconds", "modelRetries", "sandbox", "sandboxPaths", "sandboxLimits"],
];

/** What both arms and the judges stand on: the site, the three services, and a workplace of the same settings. */
export async function openGround(usersSettings, redisUrl) {
  const site = await serveSite(PAGES);
  const home = await mkdtemp(join(tmpdir(), "tutti-eval-home-"));
  const token = randomUUID();
  const flags = {
    ...Object.fromEntries(SHARED_SETTINGS.map((name) => [name, usersSettings[name]])),
    ...{ home, token, redisUrl, redisPrefix: `eval-${randomUUID()}`, port: 0, logLevel: "error", stopSeconds: 1 },
    searxngUrl: site.url,
    allowedHosts: [new URL(site.url).hostname],
  };
  const settings = loadSettings({ env: {}, folder: home, flags });
  const services = await Promise.all([startConductor, startWorker, startVerifier].map((start) => start(settings)));
  const backbone = await openBackbone("eval", settings);
  const workplace = await openWorkplace(backbone);

  return {
    workplace,
    client: new Client({ url: services[0].url, token }),
    /** Gives the output of a command on these files. What a model wrote runs only in the sandbox. */
    async run(files, command) {
      const store = workplace.snapshots.of(TENANT);
      const tree = await store.openTree(await store.putFiles(files), backbone.runs.blobs("judge"));
      const copy = workplace.workshop.copy({ tenant: TENANT });
      const signal = AbortSignal.timeout(JUDGE_MS);
      try {
        return (await copy.run(tree, command, { signal, keeps: () => false })).output;
      } catch (error) {
        if (signal.aborted) return "It did not end.";
        throw error;
      } finally {
        await copy.dispose();
      }
    },
    async close() {
      await Promise.all([workplace.close(), ...services.map((service) => service.stop())]);
      await backbone.close();
      site.close();
      await rm(home, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}
