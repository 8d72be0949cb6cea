import type { Diagnosis } from "@tutti/contract";
import { type Backbone, inspectRedis, mastersOf, type RedisFacts } from "@tutti/shared";
import { about } from "./diagnosis.ts";

const { ok, warning, fault } = about("redis");

const CROWDED = 0.75;
const megabytes = (bytes: number): string => `${Math.ceil(bytes / 2 ** 20)} MB`;

/** A Redis that is too old was refused when the connection was made. The rest can change under a running fleet. */
export async function examineRedis({ redis, memory }: Backbone): Promise<Diagnosis[]> {
  const [servers, syncs] = await Promise.all([
    inspectRedis(redis),
    // Managed services turn CONFIG off.
    Promise.all(mastersOf(redis).map((master) => master.config("GET", "appendfsync").then(lastWord, () => undefined))),
  ]);
  const full = fault(
    "It is nearly out of memory, so new runs are refused.",
    "Raise maxmemory, or delete old runs. See docs/storage.md.",
  );
  return [
    ...servers.flatMap((server, index) => examineServer(server, syncs[index])),
    ...((await memory.isNearlyFull()) ? [full] : []),
  ];
}

const lastWord = (reply: unknown): string | undefined => Object.values(reply as string[]).at(-1);

function examineServer(server: RedisFacts, sync: string | undefined): Diagnosis[] {
  const { place, version, usedBytes, limitBytes, evictionPolicy, appendOnly } = server;
  const use = `${megabytes(usedBytes)} ${limitBytes ? `of ${megabytes(limitBytes)}` : "with no limit"}`;
  return [
    ok(`Version ${version} at ${place} uses ${use}.`),
    evictionPolicy !== "noeviction" &&
      fault(`${place} evicts keys (${evictionPolicy}), which loses runs.`, "Set maxmemory-policy to noeviction."),
    !appendOnly &&
      warning(
        `${place} keeps no append-only file, so a restart loses all runs since its last snapshot.`,
        "Set appendonly to yes, and appendfsync to always.",
      ),
    appendOnly &&
      sync !== undefined &&
      sync !== "always" &&
      warning(
        `${place} has appendfsync ${sync}, so a power cut loses its last writes, and finished calls may be repeated.`,
        "Set appendfsync to always.",
      ),
    limitBytes > 0 &&
      usedBytes > limitBytes * CROWDED &&
      warning(`${place} has used most of its memory.`, "Raise maxmemory, or delete old runs. See docs/storage.md."),
  ].filter((diagnosis) => diagnosis !== false);
}
