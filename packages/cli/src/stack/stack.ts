import type { Settings } from "@tutti/shared/settings";
import { shortHash, socketFolder } from "./home.ts";
import { LogFile } from "./log-file.ts";
import { isOneOff } from "./names.ts";
import { announce, isPresent } from "./presence.ts";
import { useRedis } from "./redis.ts";
import { SERVICE_NAMES, startServiceProcess } from "./service-process.ts";
import { type Notify, supervise } from "./supervise.ts";

type Stack = { url: string; stop(): Promise<void> };

/** A conductor, a worker and a verifier, each a process that is started again if it dies, and Redis if none is set. */
export async function startStack(given: Settings, notify: Notify): Promise<Stack> {
  const folder = socketFolder(given.home);
  const log = new LogFile(given.home, given.stack);
  const redis = useRedis(given, notify);
  const presence = await announce(folder, shortHash(given.stack), (visitor) => visitor.destroy());

  let url = "";
  let settings = { ...given, redisUrl: redis.url };
  const onListening = (address: string): void => {
    url = address;
    // A conductor that chose a free port must come back on that port, where its clients are.
    settings = { ...settings, port: settings.port || Number(new URL(address).port) };
  };
  const services = SERVICE_NAMES.map((name) =>
    supervise(
      `The ${name}`,
      () => startServiceProcess(name, { settings, log, after: redis.ready, onListening }),
      notify,
    ),
  );

  async function stop(): Promise<void> {
    presence.close();
    await Promise.all(services.map((service) => service.stop()));
    await redis.stop();
  }
  try {
    await Promise.all(services.map((service) => service.ready));
  } catch (error) {
    await stop();
    throw error;
  }
  return { url, stop };
}

/** Whether anything works that stack's queues. A fleet behind a URL cannot be seen from here, and is trusted to. */
export async function isLive(stack: string, { home, url, redisUrl }: Settings): Promise<boolean> {
  if ((url || redisUrl) && !isOneOff(stack)) return true;
  return isPresent(socketFolder(home), shortHash(stack));
}
