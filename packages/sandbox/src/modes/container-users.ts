import { randomInt } from "node:crypto";
import { once } from "node:events";
import { chmod, mkdir, realpath, stat } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { namesIn, removeFolder, runProgram, SYSTEM_ENV } from "../host/paths.ts";
import { NoSandbox } from "../sandbox.ts";
import { watchdog } from "./watchdog.ts";

/** Sessions get these as user and group ids. The firewall in container/tutti-firewall names the same range. */
export const FIRST_ID = 40_000;
export const IDS = 10_000;

export type User = {
  uid: number;
  /** The session's folder, which does not exist yet. */
  root: string;
  release(): Promise<void>;
};

/**
 * `kill -1` as the user reaches all of its processes at once, which forking cannot outrun. They may get the killer
 * first, so root then thins them out. Zombies are dead enough.
 */
const KILL_ALL = `
for _ in 1 2 3 4 5 6 7 8 9 10; do
  timeout -s KILL 1 setpriv --reuid "$1" sh -c 'kill -s KILL -- -1; exit 0'; swept=$?
  left=$(grep -ls "^Uid:.$1[^0-9]" /proc/[0-9]*/status | xargs -r grep -Ls '^State:.Z' | cut -d/ -f3)
  [ "$swept$left" = 0 ] && exit 0
  kill -s KILL $left; sleep 0.05
done
exit 1`;

/** Gives the function that ends every process of a user. They also end if the service dies. */
export const watchUser = (uid: number): (() => Promise<void>) => watchdog(KILL_ALL, uid);

/** Makes the folder that holds the sessions, and clears away those of services that died. */
export async function prepareUsers(): Promise<string> {
  const folder = join(tmpdir(), "tutti-sessions");
  await mkdir(folder, { recursive: true });
  if ((await stat(folder)).uid !== 0) throw new NoSandbox(`${folder} is not root's. Remove it.`);
  await chmod(folder, 0o711);
  const sessions = await realpath(folder);
  for (const uid of namesIn(sessions).map(Number)) {
    if (uid >= FIRST_ID && uid < FIRST_ID + IDS) await (await claim(sessions, uid))?.release();
  }
  return sessions;
}

export async function claimUser(sessions: string): Promise<User> {
  const start = randomInt(IDS);
  for (let offset = 0; offset < IDS; offset++) {
    const user = await claim(sessions, FIRST_ID + ((start + offset) % IDS));
    if (user) return user;
  }
  throw new NoSandbox(`All ${IDS} user ids for commands are taken. Lower TUTTI_CONCURRENCY.`);
}

/** The lock is an abstract socket: every service in the container sees it, and it goes with its holder. */
async function claim(sessions: string, uid: number): Promise<User | undefined> {
  const lock = createServer((socket) => socket.destroy()).unref();
  try {
    await once(lock.listen(`\0tutti-user-${uid}`), "listening");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EADDRINUSE") return undefined;
    throw error;
  }
  const root = join(sessions, `${uid}`);
  await removeFolder(root);
  return {
    uid,
    root,
    async release() {
      const leftovers = ["-maxdepth", "1", "-user", `${uid}`, "-exec", "rm", "-rf", "{}", "+"];
      // One of these may be missing, or a file may go meanwhile.
      await runProgram("find", ["/tmp", "/var/tmp", "/dev/shm", ...leftovers], { env: SYSTEM_ENV }).catch(() => {});
      lock.close();
    },
  };
}
