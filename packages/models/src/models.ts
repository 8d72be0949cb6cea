import { outputLimitOf } from "./families.ts";
import { type Model, ModelError, type ModelOptions, type Price } from "./model.ts";
import { bundledPrice, bundledWindow, givenPrice } from "./prices.ts";
import { endpointOf, PROVIDERS } from "./providers.ts";
import { proxiesOf } from "./remote/proxies.ts";
import type { Transport } from "./remote/transport.ts";
import { outputWithin } from "./window.ts";
import { checkFolder } from "./written/folder.ts";
import { replay } from "./written/replay.ts";

type Opener = () => Promise<Model>;

/** Every model of one process, and the connections that they share. */
export class Models {
  readonly #options: ModelOptions;
  readonly #openers = new Map<string, Opener>();
  readonly #models = new Map<string, Promise<Model>>();
  readonly #prices = new Map<string, Promise<Price | undefined>>();
  #transport: Promise<Transport> | undefined;

  constructor(options: ModelOptions) {
    this.#options = options;
  }

  /** Why this name cannot be used with these options, if it cannot. Needs no network and loads no provider. */
  check(name: string): string | undefined {
    try {
      this.#openerOf(name);
      return undefined;
    } catch (error) {
      return (error as Error).message;
    }
  }

  async open(name: string): Promise<Model> {
    return remember(this.#models, name, this.#openerOf(name));
  }

  priceOf(name: string): Promise<Price | undefined> {
    return remember(this.#prices, name, async () => {
      const { prefix, id } = split(name);
      const provider = PROVIDERS.get(prefix);
      if (!provider) return undefined;
      const given = this.#options.prices[name];
      if (given) return givenPrice(given);
      return provider.hosted ? bundledPrice(prefix, id) : undefined;
    });
  }

  /** Spend on a model with no price would escape every dollar cap, so such a one stands in only for its like. */
  async whyNoFallback(name: string, fallback: string): Promise<string | undefined> {
    if ((await this.priceOf(fallback)) || !(await this.priceOf(name))) return undefined;
    const advice = "Give its price in the `prices` setting, which may be 0.";
    return `${fallback} cannot be a fallback of ${name}: its price is not known, so no dollar cap would hold. ${advice}`;
  }

  /** Closes every connection, which fails the calls that are still using one. */
  async close(): Promise<void> {
    await (await this.#transport)?.close();
  }

  #openerOf(name: string): Opener {
    return remember(this.#openers, name, () => this.#resolve(name));
  }

  /** Does all that can go wrong at once, and leaves the imports for later. */
  #resolve(name: string): Opener {
    const options = this.#options;
    const { prefix, id } = split(name);
    const givenWindow = options.limits?.[name]?.contextWindow;
    const standIn = {
      name,
      contextWindow: givenWindow,
      maxOutputTokens: outputWithin(options.maxOutputTokens, givenWindow),
      price: undefined,
    };
    if (prefix === "replay") {
      const call = replay(id);
      return async () => ({ ...standIn, call });
    }
    if (prefix === "manual") {
      const folder = checkFolder(id);
      return async () => ({ ...standIn, call: (await import("./written/manual.ts")).manual(folder) });
    }

    const provider = PROVIDERS.get(prefix);
    if (!provider) {
      const known = [...PROVIDERS.keys(), "manual", "replay"].join(", ");
      throw new ModelError("fatal", `${name} names no known provider. Write provider/name, with one of: ${known}.`);
    }
    const endpoint = endpointOf(name, provider, options);
    const proxies = proxiesOf(options.env);
    return async () => {
      this.#transport ??= import("./remote/transport.ts").then(({ Transport }) => new Transport(proxies));
      const [{ connect }, { remoteCall }, transport, price] = await Promise.all([
        provider.load(),
        import("./remote/remote-model.ts"),
        this.#transport,
        this.priceOf(name),
      ]);
      const contextWindow = givenWindow ?? (provider.hosted ? await bundledWindow(prefix, id) : undefined);
      const maxOutputTokens = outputWithin(Math.min(options.maxOutputTokens, outputLimitOf(name)), contextWindow);
      const target = { ...endpoint, name, id, stream: options.stream };
      const call = remoteCall(connect, target, { ...options, transport, maxOutputTokens, key: endpoint.key });
      return { name, contextWindow, maxOutputTokens, price, call };
    };
  }
}

function split(name: string): { prefix: string; id: string } {
  const [, prefix = "", id = ""] = /^([^/]+)\/(.+)$/.exec(name) ?? [];
  return { prefix, id };
}

function remember<T>(cache: Map<string, T>, key: string, make: () => T): T {
  const value = cache.get(key) ?? make();
  cache.set(key, value);
  return value;
}
