import { setImmediate } from "node:timers/promises";
import { Client } from "@tutti/client";
import { InputError } from "@tutti/contract";
import { adminToken, type Settings, unusableModels } from "@tutti/shared/settings";
import { oneOffStackName } from "../stack/names.ts";
import { useRedis } from "../stack/redis.ts";
import { startStack } from "../stack/stack.ts";
import { findUp } from "../stack/up-claim.ts";
import { say } from "../terminal/output.ts";

type Server = { client: Client; description: string; unusableModels?: string };
type Work<Result> = (client: Client) => Promise<Result>;

/** What a command starts for itself is reached only by that command, and has nothing to finish when it stops. */
const PRIVATE = {
  opsPort: undefined,
  host: "127.0.0.1",
  port: 0,
  stopSeconds: 0.1,
  redisWaitSeconds: 5,
} satisfies Partial<Settings>;

/** The conductor at `TUTTI_URL`, else that of a running `tutti up`. */
export async function findServer(settings: Settings): Promise<Server | undefined> {
  const { url, home } = settings;
  if (url) {
    const token = adminToken(settings);
    // A wrong URL should not take as long to report as an outage is ridden out.
    await new Client({ url, token, retrySeconds: 2, silenceSeconds: 10 }).ping();
    return { client: new Client({ url, token }), description: url };
  }
  const up = await findUp(home);
  return up && { client: new Client(up), description: `\`tutti up\` at ${up.url}`, unusableModels: up.unusableModels };
}

/** For looking at runs. With no server, a conductor in this process does, on queues where there is no work to take. */
export async function withConductor<Result>(settings: Settings, work: Work<Result>): Promise<Result> {
  const server = await findServer(settings);
  if (server) return work(server.client);

  const token = adminToken(settings);
  const redis = useRedis(settings, say);
  try {
    const [{ startConductor }] = await Promise.all([import("@tutti/conductor"), redis.ready]);
    const own = { ...settings, ...PRIVATE, redisUrl: redis.url, stack: "onlooker", logLevel: "silent" } as const;
    const conductor = await startConductor(own);
    return await work(new Client({ url: conductor.url, token })).finally(() => conductor.stop());
  } finally {
    await redis.stop();
  }
}

export function requireModels(problem: string | undefined): void {
  if (problem) throw InputError.at("", problem, "no_model");
}

/** Node loads `fetch` on first use, which takes 40 ms that are better spent while the services start. */
const loadFetch = (): Promise<unknown> => setImmediate().then(() => fetch("data:,"));

/** For working on one run, with this command's own models and keys. */
export async function withOwnStack<Result>(
  settings: Settings,
  work: Work<Result>,
  name = oneOffStackName(),
): Promise<Result> {
  requireModels(unusableModels(settings));
  const [stack] = await Promise.all([startStack({ ...settings, ...PRIVATE, stack: name }, say), loadFetch()]);
  try {
    return await work(new Client({ url: stack.url, token: adminToken(settings) }));
  } finally {
    await stack.stop();
  }
}
