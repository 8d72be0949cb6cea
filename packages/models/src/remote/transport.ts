import { type Dispatcher, EnvHttpProxyAgent } from "undici";
import type { Proxies } from "./proxies.ts";

const TIMEOUTS = { connectTimeout: 30_000, headersTimeout: 0, bodyTimeout: 0 };

/** Kept-alive connections, direct or through the environment's proxy. An attempt times its own reply. */
export class Transport {
  readonly #agent: Dispatcher;

  constructor(proxies: Proxies) {
    this.#agent = new EnvHttpProxyAgent({ ...proxies, ...TIMEOUTS });
  }

  post({ origin, pathname, search }: URL, init: RequestInit, handler: Dispatcher.DispatchHandler): void {
    // Every format gives a plain object and a string.
    const { headers, body } = init as { headers: Record<string, string>; body: string };
    this.#agent.dispatch({ method: "POST", origin, path: pathname + search, headers, body }, handler);
  }

  close(): Promise<void> {
    return this.#agent.destroy();
  }
}
