import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { keyOf } from "../home/cache.ts";
import type { Tools } from "../tools.ts";
import { Exchange, type Offer } from "./exchange.ts";
import { manifestsOf, platformOf } from "./inputs.ts";
import { Products } from "./products.ts";
import { runSetup, type SetupJob } from "./run.ts";

const POLL_MS = 100;

/** The products of `setup` for this tree: from this home's cache, from another machine, or by running it. */
export async function obtainProducts(tools: Tools, job: SetupJob & { isShared: boolean }): Promise<Products> {
  const { cache, sandbox, settings, tenant } = tools;
  const { tree, signal } = job;
  const key = keyOf("setup", tenant, job.command, job.place, platformOf(sandbox), sandbox.canMount, manifestsOf(tree));
  const exchange = new Exchange(tools.redis, tools.keyPrefix, key);
  const machine = keyOf(hostname(), tools.yard.home);
  const mayShare = job.isShared && settings.setupShareMb > 0;
  const unusable = new Set<string>();

  function cached(): Products | undefined {
    for (const lease of cache.entries(key)) {
      const products = new Products(lease);
      if (products.suit(tree)) return products;
      lease.release();
    }
    return undefined;
  }

  async function underLock(scope: string, work: () => Promise<Products | undefined>): Promise<Products | undefined> {
    const unlock = await exchange.lock(scope);
    return unlock && work().finally(unlock);
  }

  async function offered(): Promise<Offer | undefined> {
    const offer = mayShare ? await exchange.offerFor(tree) : undefined;
    return offer && !unusable.has(offer.id) ? offer : undefined;
  }

  async function download(offer: Offer): Promise<Products | undefined> {
    // One that has expired or is broken costs only the time to run setup.
    unusable.add(offer.id);
    const lease = await cache.add(key, (entry) => exchange.download(offer, entry, signal)).catch(() => undefined);
    return lease && new Products(lease);
  }

  async function run(isShared: boolean): Promise<Products> {
    const lease = await cache.add(key, (entry) => runSetup(tools, job, entry));
    if (isShared) await exchange.upload(lease.folder, settings.setupShareMb * 2 ** 20, signal);
    return new Products(lease);
  }

  /** Each step looks again once it has its lock, since the last holder may have finished just before. */
  async function attempt(): Promise<Products | undefined> {
    const offer = await offered();
    if (offer) return underLock(machine, async () => cached() ?? download(offer));
    if (!mayShare || (await exchange.isTooLarge())) return underLock(machine, async () => cached() ?? run(false));
    return underLock(
      "fleet",
      async () => cached() ?? ((await offered()) || (await exchange.isTooLarge()) ? undefined : run(true)),
    );
  }

  for (;;) {
    signal.throwIfAborted();
    const products = cached() ?? (await attempt());
    if (products) return products;
    await sleep(POLL_MS);
  }
}
