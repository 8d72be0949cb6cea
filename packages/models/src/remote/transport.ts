import { type Dispatcher, EnvHttpProxyAgent } from "undici";
import { ModelError, type ModelOptions } from "../model.ts";

const LOOPBACK = "localhost,127.0.0.1,[::1]";
const CONNECT_TIMEOUT_MS = 30_000;

/** Kept-alive connections, direct or through the environment's proxy. An attempt times its own reply. */
export class Transport {
  readonly #agent: Dispatcher;

  constructor(env: ModelOptions["env"]) {
    const read = (variable: string): string => env[variable.toLowerCase()] || env[variable] || "";
    const noProxy = read("NO_PROXY").trim();
    try {
      this.#agent = new EnvHttpProxyAgent({
        httpProxy: read("HTTP_PROXY"),
        httpsProxy: read("HTTPS_PROXY"),
        // A proxy's loopback is not ours.
        noProxy: noProxy === "*" ? noProxy : `${noProxy},${LOOPBACK}`,
        connectTimeout: CONNECT_TIMEOUT_MS,
        headersTimeout: 0,
        bodyTimeout: 0,
      });
    } catch {
      throw new ModelError("fatal", "HTTP_PROXY and HTTPS_PROXY must be URLs, such as http://proxy:3128.");
    }
  }

  post({ origin, pathname, search }: URL, init: RequestInit, handler: Dispatcher.DispatchHandler): void {
    // The SDK always gives a plain object and a string.
    const { headers, body } = init as { headers: Record<string, string>; body: string };
    this.#agent.dispatch({ method: "POST", origin, path: pathname + search, headers, body }, handler);
  }

  close(): Promise<void> {
    return this.#agent.destroy();
  }
}
