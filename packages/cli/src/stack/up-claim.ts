import { socketFolder } from "./home.ts";
import { claim, firstWords, type Presence, visit } from "./presence.ts";

/** What `tutti up` tells the other commands of its home. Only its owner can reach the socket. */
export type UpRecord = { url: string; token: string; pid: number; unusableModels?: string };

const UP = "up";
const PATIENCE_SECONDS = 45;

/** Makes this the home's one `tutti up`. Commands that come while it is starting wait for the record. */
export function claimUp(home: string, record: Promise<UpRecord>): Promise<Presence | undefined> {
  return claim(socketFolder(home), UP, async (visitor) => visitor.end(JSON.stringify(await record)));
}

export async function findUp(home: string): Promise<UpRecord | undefined> {
  const socket = await visit(socketFolder(home), UP);
  if (!socket) return undefined;
  const record = await new Promise<string | undefined>((resolve, reject) => {
    const silence = new Error("A `tutti up` on this TUTTI_HOME does not answer. If it is suspended, resume or end it.");
    socket.setTimeout(PATIENCE_SECONDS * 1000, () => reject(silence));
    firstWords(socket).then(resolve);
  }).finally(() => socket.destroy());
  return record === undefined ? undefined : JSON.parse(record);
}
