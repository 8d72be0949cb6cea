import { createHmac } from "node:crypto";
import type { Event } from "@tutti/contract";
import type { RunStore } from "@tutti/shared";
import type { RunState } from "../run/state.ts";
import { hiddenEvent, hidesRouting } from "../view/hidden/events.ts";
import { metadataOf } from "../view/stored.ts";
import type { Delivery } from "./agenda.ts";

/** Written from the run at each try, so that nothing of a deleted run is kept or sent. It shows what a plain key sees. */
export async function bodyOf(state: RunState, { seq, type }: Delivery, runs: RunStore): Promise<string | undefined> {
  const { id, title, policy } = state;
  const [[stored], metadata] = await Promise.all([runs.events(id, seq - 1, 1), metadataOf(state, runs)]);
  // A failover can take an event back.
  if (stored?.type !== type) return undefined;
  const event: Event = JSON.parse((hidesRouting(policy) ? hiddenEvent(stored) : stored).json);
  const news = event.type === "run.waiting" ? { status: "waiting", waiting: event.data } : event.data;
  return JSON.stringify({ type, timestamp: event.at, data: { runId: id, seq, title, metadata, ...news } });
}

export const messageId = ({ runId, seq, type }: Delivery): string => `msg_${runId}_${seq}_${type.replace("run.", "")}`;

/** As https://www.standardwebhooks.com sets out. */
export function signedHeaders(id: string, body: string, secret: string): Record<string, string> {
  const timestamp = `${Math.floor(Date.now() / 1000)}`;
  const key = Buffer.from(secret.slice("whsec_".length), "base64");
  return {
    "content-type": "application/json",
    "user-agent": "Tutti",
    "webhook-id": id,
    "webhook-timestamp": timestamp,
    "webhook-signature": `v1,${createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64")}`,
  };
}
