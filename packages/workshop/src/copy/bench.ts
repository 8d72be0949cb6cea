import { join } from "node:path";
import { ignoreRulesOf, type Tree } from "@tutti/workspace";
import type { Lease } from "../home/cache.ts";
import type { LocalFolder } from "../local/folder.ts";
import { giveHistory } from "../local/history.ts";
import { withExecutables } from "../setup/executables.ts";
import { obtainProducts } from "../setup/obtain.ts";
import type { Products } from "../setup/products.ts";
import { Supplies } from "../supplies/supplies.ts";
import type { Tools } from "../tools.ts";
import { withoutEdits } from "../trees.ts";
import { Booth, NOWHERE } from "./booth.ts";
import { checkoutOf } from "./checkout.ts";
import type { CommandResult, RunOptions } from "./copy.ts";
import { runGuest } from "./guest.ts";
import { Mirror } from "./mirror.ts";

const FIXED_ENV = {
  // Bytecode written now would hide an edit of the same size that the command makes in the same second.
  PYTHONDONTWRITEBYTECODE: "1",
  // A workspace may be a mount of its own below its repository.
  GIT_DISCOVERY_ACROSS_FILESYSTEM: "1",
};

type Order = {
  tree: Tree;
  local: LocalFolder | undefined;
  setup: string | undefined;
  signal: AbortSignal;
};
type Parts = { booth: Booth; mirror: Mirror; supplies: Supplies; products: Products | undefined; leases: Lease[] };

/** A booth with all that commands need in it. It serves for as long as its supplies suit the tree. */
export class Bench {
  readonly #tools: Tools;
  readonly #order: Order;
  readonly #parts: Parts;

  static async open(tools: Tools, order: Order): Promise<Bench> {
    const { tree, local, setup, signal } = order;
    const place = local?.place ?? NOWHERE;
    const snapshot = withoutEdits(tree);
    const leases: Lease[] = [];
    let booth: Booth | undefined;
    try {
      leases.push(await checkoutOf(tools, snapshot));
      const checkout = join((leases[0] as Lease).folder, "files");
      const job = { tree, checkout, place, isShared: !local, signal };
      const products = setup ? await obtainProducts(tools, { ...job, command: setup }) : undefined;
      if (products) leases.push(products.lease);

      booth = await Booth.open(tools, place, tools.sandbox.canOverlay ? checkout : undefined);
      const mirror = await Mirror.of(booth, snapshot, checkout);
      await mirror.bringTo(tree, signal);
      const supplies = await Supplies.bring(booth, { tree, products, local, signal });
      if (local) supplies.shortcomings.push(...(await giveHistory(tools, booth, { local, snapshot })));
      return new Bench(tools, order, { booth, mirror, supplies, products, leases });
    } catch (error) {
      release(tools, booth, leases);
      throw error;
    }
  }

  private constructor(tools: Tools, order: Order, parts: Parts) {
    this.#tools = tools;
    this.#order = order;
    this.#parts = parts;
  }

  suits(tree: Tree): boolean {
    const { products, supplies } = this.#parts;
    return tree.snapshot === this.#order.tree.snapshot && (products?.suit(tree) ?? true) && supplies.suit(tree);
  }

  async run(tree: Tree, command: string, { signal, keeps, guest }: RunOptions): Promise<CommandResult> {
    const { booth, mirror, supplies, products } = this.#parts;
    const { sandbox, settings } = this.#tools;
    const { shown, unshow } = withExecutables(tree, products?.executables ?? []);
    await mirror.bringTo(shown, signal);
    const began = performance.now();
    const order = {
      command,
      mounts: supplies.mounts(),
      env: { ...supplies.env(), ...FIXED_ENV },
      network: false,
      timeoutMs: settings.commandSeconds * 1000,
      signal,
    };
    const outcome = await (guest ? runGuest(booth, order, guest) : booth.run(order));
    const seconds = (performance.now() - began) / 1000;
    const ignoredByTree = await ignoreRulesOf(tree);
    const isIgnored = (path: string, isFolder: boolean): boolean =>
      supplies.hold(path) || ignoredByTree(path, isFolder) || this.#order.local?.ignores(path, isFolder) === true;
    const changes = await mirror.changes({ isIgnored, keeps, signal });
    const shortcomings = [...sandbox.shortcomings, ...supplies.shortcomings];
    return { ...outcome, ...changes, edits: unshow(changes.edits), seconds, shortcomings };
  }

  close(): void {
    release(this.#tools, this.#parts.booth, this.#parts.leases);
  }
}

function release({ yard, cache }: Tools, booth: Booth | undefined, leases: Lease[]): void {
  booth?.close();
  for (const lease of leases) lease.release();
  yard.inBackground(cache.trim());
}
