import { type Client, ConnectionError, ProblemError } from "@tutti/client";
import {
  about,
  examineEquipment,
  examineOutside,
  examineProcesses,
  examineRedis,
  examineSettings,
  examineVariables,
} from "@tutti/conductor/doctor";
import { type CheckupRequest, type Diagnosis, InputError } from "@tutti/contract";
import {
  loadSettings,
  openBackbone,
  readLoad,
  redactMessage,
  type Settings,
  takeCensus,
  tryEquipment,
} from "@tutti/shared";
import { findServer } from "../runs/connection.ts";
import { useRedis } from "../stack/redis.ts";
import { say } from "../terminal/output.ts";

type Result = { examined: string; diagnoses: Diagnosis[] };

const HERE = "this machine, with this shell's settings";
const REDIS_WAIT_SECONDS = 3;
const conductor = about("conductor");

/** Examines whatever `tutti run` would use here: `TUTTI_URL`, else a running `tutti up`, else this machine. */
export async function checkUp(request: CheckupRequest): Promise<Result> {
  let settings: Settings;
  try {
    settings = loadSettings();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const { fault } = about("settings");
    const fix = "Correct it, and run this again: nothing else was examined. See docs/settings.md.";
    return { examined: HERE, diagnoses: error.errors.map(({ field, message }) => fault(`${field} ${message}`, fix)) };
  }

  try {
    const server = await findServer(settings);
    if (server) return { examined: server.description, diagnoses: await examineServer(server.client, request) };
  } catch (error) {
    const diagnoses = [conductor.fault(redactMessage((error as Error).message), fixFor(error))];
    return { examined: redactMessage(settings.url ?? HERE), diagnoses };
  }
  return { examined: HERE, diagnoses: await examineHere(settings, request) };
}

/** The conductor examines itself: its Redis, models and keys are the ones that runs get. */
async function examineServer(client: Client, request: CheckupRequest): Promise<Diagnosis[]> {
  const { tenant, scopes } = await client.identity();
  const reached = conductor.ok(`It takes your token, for the tenant ${tenant} (${scopes.join(", ")}).`);
  const own = examineVariables().map((diagnosis) => ({ ...diagnosis, where: ["this shell"] }));
  if (scopes.includes("admin")) return [reached, ...own, ...(await client.checkUp(request)).diagnoses];
  const rest = conductor.skipped("Its settings, Redis, sandboxes and models are examined only for an admin's token.");
  return [reached, ...own, ...(scopes.includes("read") ? examineProcesses(await client.fleet()) : []), rest];
}

function fixFor(error: unknown): string | undefined {
  if (error instanceof ConnectionError)
    return "Start it, or correct TUTTI_URL. Without that, commands start their own.";
  if (!(error instanceof ProblemError)) return undefined;
  if (error.status === 401) return "Set TUTTI_TOKEN to that conductor's token, or to a key from `tutti keys`.";
  if (error.code === "unexpected_response") return "Set TUTTI_URL to a conductor's address.";
  return "See the conductor's log. To examine its Redis, run this with TUTTI_REDIS_URL in place of TUTTI_URL.";
}

async function examineHere(settings: Settings, request: CheckupRequest): Promise<Diagnosis[]> {
  const [equipment, redis, outside] = await Promise.all([
    tryEquipment(settings),
    examineRedisAndFleet(settings),
    examineOutside(settings, request, new AbortController().signal),
  ]);
  return [...examineSettings(settings), ...examineEquipment(equipment), ...redis, ...outside];
}

/** With no `TUTTI_REDIS_URL` this starts the embedded Redis, as a run would. */
async function examineRedisAndFleet(settings: Settings): Promise<Diagnosis[]> {
  let server: ReturnType<typeof useRedis> | undefined;
  try {
    server = useRedis(settings, say);
    await server.ready;
    const quiet = { redisWaitSeconds: REDIS_WAIT_SECONDS, opsPort: undefined, logLevel: "silent" } as const;
    const backbone = await openBackbone("doctor", { ...settings, ...quiet, redisUrl: server.url });
    const [redis, processes, { queues, liveRuns }] = await Promise.all([
      examineRedis(backbone),
      takeCensus(backbone),
      readLoad(backbone),
    ]).finally(backbone.close);
    if (processes.length > 0 || (settings.redisUrl && liveRuns > 0))
      return [...redis, ...examineProcesses({ processes, queues })];
    return [...redis, about("fleet").skipped("None is running. `tutti run` starts its own, and `tutti up` keeps one.")];
  } catch (error) {
    return [about("redis").fault(redactMessage((error as Error).message))];
  } finally {
    await server?.stop();
  }
}
