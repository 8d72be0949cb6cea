import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync, renameSync, rmSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

// A process shows that it is alive by listening on a unix socket. The kernel ends that when the process dies, however
// it dies, so there is no process id to misread and no lock to time out. No name is used twice, which makes it safe
// for anyone to delete a dead socket.

export type Presence = { path: string; close(): void };
type Greeter = (visitor: Socket) => void;

const SUFFIX = ".live";

export async function announce(folder: string, name: string, greet: Greeter): Promise<Presence> {
  const draft = join(folder, `${name}-${randomBytes(3).toString("hex")}`);
  const path = draft + SUFFIX;
  const visitors = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true }, (visitor) => {
    visitors.add(visitor);
    visitor.on("error", () => {}).on("close", () => visitors.delete(visitor));
    greet(visitor);
  });
  await once(server.listen(draft), "listening");
  // Between binding and listening a socket looks dead, so it gets its real name only now.
  renameSync(draft, path);
  return {
    path,
    close() {
      rmSync(path, { force: true });
      server.close();
      for (const visitor of visitors) visitor.destroy();
    },
  };
}

/** Announces this process, unless another has that name. */
export async function claim(folder: string, name: string, greet: Greeter): Promise<Presence | undefined> {
  while (!(await isPresent(folder, name))) {
    // Each announces before it looks, so of two that arrive together at least one sees the other and steps back.
    const presence = await announce(folder, name, greet);
    if (!(await isPresent(folder, name, presence))) return presence;
    presence.close();
    await sleep(Math.random() * 30);
  }
  return undefined;
}

export async function isPresent(folder: string, name: string, except?: Presence): Promise<boolean> {
  const socket = await visit(folder, name, except);
  socket?.destroy();
  return socket !== undefined;
}

/** A connection to a live process of that name. */
export async function visit(folder: string, name: string, except?: Presence): Promise<Socket | undefined> {
  for (const entry of readdirSync(folder)) {
    const path = join(folder, entry);
    if (!entry.startsWith(`${name}-`) || !entry.endsWith(SUFFIX) || path === except?.path) continue;
    const socket = await connectIfListening(path);
    if (socket) return socket;
    rmSync(path, { force: true });
  }
  return undefined;
}

/** Listen for the socket's `close`: its errors are swallowed, since they all mean that the other side has gone. */
export async function connectIfListening(path: string): Promise<Socket | undefined> {
  const socket = connect(path);
  try {
    await once(socket, "connect");
    return socket.on("error", () => {});
  } catch (error) {
    if (["ENOENT", "ECONNREFUSED", "ECONNRESET"].includes(`${(error as NodeJS.ErrnoException).code}`)) return undefined;
    throw error;
  }
}

/** The first text that the other side sends, or nothing if it hangs up first. */
export function firstWords(socket: Socket): Promise<string | undefined> {
  return new Promise((resolve) => {
    socket.setEncoding("utf8").once("data", resolve);
    socket.once("close", () => resolve(undefined));
  });
}
