import { fetch } from "undici";
import { guardedAgent, within } from "./exchange.ts";

type PostOptions = {
  body: string;
  headers: Record<string, string>;
  /** Hosts that may have a private address. */
  allowedHosts: readonly string[];
  seconds: number;
  signal: AbortSignal;
};

/** Gives the status of the answer, whose body is not read. No redirect is followed. Throws as `download` does. */
export function post(url: string, { body, headers, allowedHosts, seconds, signal }: PostOptions): Promise<number> {
  const dispatcher = guardedAgent(allowedHosts);
  return within(seconds, signal, async (signal) => {
    const response = await fetch(url, { method: "POST", body, headers, dispatcher, signal, redirect: "manual" });
    await response.body?.cancel();
    return response.status;
  }).finally(() => dispatcher.destroy());
}
