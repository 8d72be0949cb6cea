import { join } from "node:path";
import type { Mount } from "@tutti/sandbox";
import { foldersOf, type Tree } from "@tutti/workspace";
import { type Booth, shellWord } from "../copy/booth.ts";
import { clone } from "../disk/clone.ts";
import { FolderWriter } from "../disk/files.ts";
import { obstacleTo } from "../disk/walk.ts";
import type { LocalFolder } from "../local/folder.ts";
import type { Products } from "../setup/products.ts";
import { foldersIn } from "../trees.ts";
import { relocator } from "./relocate.ts";
import { isDependency, type Supply } from "./supply.ts";

const NATIVE_SOURCE = /\.(c|cc|cpp|cxx|h|hh|hpp|m|mm|pyx|pxd|pxi|rs|zig|f|f90|cu|proto)$/i;

type Sources = { tree: Tree; products: Products | undefined; local: LocalFolder | undefined; signal: AbortSignal };
type Way = "mount" | "clone" | "stale" | "displaced";

/** What a booth has besides its tree: the products of `setup`, and what the user's folder has that those lack. */
export class Supplies {
  readonly shortcomings: string[] = [];
  readonly #booth: Booth;
  readonly #local: LocalFolder | undefined;
  readonly #ways: Map<Supply, Way>;
  readonly #paths: Set<string>;

  static async bring(booth: Booth, sources: Sources): Promise<Supplies> {
    const supplies = new Supplies(booth, sources);
    await supplies.#bring(sources);
    return supplies;
  }

  private constructor(booth: Booth, { tree, products, local }: Sources) {
    this.#booth = booth;
    this.#local = local;
    const made = new Set(products?.supplies.map(({ path }) => path));
    const isMade = (path: string): boolean => [...foldersOf(path), path].some((part) => made.has(part));
    const all = [...(products?.supplies ?? []), ...(local?.supplies.filter(({ path }) => !isMade(path)) ?? [])];
    this.#ways = new Map(all.map((supply) => [supply, this.#wayOf(supply, tree)]));
    this.#paths = new Set(all.map(({ path }) => path));
  }

  suit(tree: Tree): boolean {
    return [...this.#ways].every(([supply, way]) => this.#wayOf(supply, tree) === way);
  }

  /** Whether the path is a supply, or in one. */
  hold(path: string): boolean {
    return this.#paths.has(path) || foldersOf(path).some((folder) => this.#paths.has(folder));
  }

  mounts(): Mount[] {
    const booth = this.#booth;
    const overlays = this.#given("mount").flatMap(({ path, from }, index): Mount[] => {
      const located = booth.locate(path);
      // A command may have put a link on the way, which a mount must not follow.
      if (obstacleTo(located.root, `${located.path}/`)) return [];
      return [{ kind: "overlay", from, at: join(booth.shown, path), changes: booth.newFolder(`${index}`) }];
    });
    return [...(this.#local?.objects ?? []), ...(this.#local?.interpreters ?? []), ...overlays];
  }

  env(): Record<string, string> {
    const { shown, shownRoot } = this.#booth;
    const distance = (path: string): number => path.split("/").length - (/(^|\/)\.venv$/.test(path) ? 0.5 : 0);
    const pythons = this.#given("mount", "clone")
      .flatMap(({ kind, path }) => (kind === "python" ? [path] : []))
      .sort((a, b) => distance(a) - distance(b))
      .map((path) => join(shown, path));
    const nodeFolders = [shown, ...foldersOf(shown).reverse()].filter((folder) => folder.length >= shownRoot.length);
    const programs = [
      ...pythons.map((python) => `${python}/bin`),
      ...nodeFolders.map((folder) => `${folder}/node_modules/.bin`),
    ];
    return { PATH: programs.join(":"), ...(pythons[0] && { VIRTUAL_ENV: pythons[0] }) };
  }

  #given(...ways: Way[]): Supply[] {
    return [...this.#ways].filter(([, way]) => ways.includes(way)).map(([supply]) => supply);
  }

  /** A mount would hide the tree's own files. And build scripts delete their output, which a mount point forbids. */
  #wayOf(supply: Supply, tree: Tree): Way {
    const { path, kind } = supply;
    if ([...foldersOf(path), path].some(tree.has)) return "displaced";
    if (kind === "compiled" && tree.edits.some((edit) => NATIVE_SOURCE.test(edit.path))) return "stale";
    return this.#booth.isOverlay && isDependency(supply) && !foldersIn(tree).has(path) ? "mount" : "clone";
  }

  async #bring({ tree, products, local, signal }: Sources): Promise<void> {
    const booth = this.#booth;
    const moves = new Map<string, string>();
    if (local) moves.set(local.place.root, booth.shownRoot);
    if (products?.madeIn)
      moves.set(products.madeIn.root, booth.shownRoot).set(products.madeIn.home, booth.session.home);
    const relocate = relocator(moves);
    const secrets = new Set(local?.secrets);

    for (const { path, from } of this.#given("clone")) {
      signal.throwIfAborted();
      const located = booth.locate(path);
      const to = new FolderWriter(located.root).placeFor(located.path);
      await clone(from, to, {
        skips: (inner) => secrets.has(`${path}/${inner}`) || tree.has(`${path}/${inner}`),
        made: (inner, stats) => relocate(join(to, inner), stats),
      });
    }
    if (products) {
      const { home } = booth.session;
      await clone(products.home, home, { made: (inner, stats) => relocate(join(home, inner), stats) });
    }

    const mounted = this.#given("mount");
    const masked = [...secrets].filter((secret) => mounted.some(({ path }) => secret.startsWith(`${path}/`)));
    await booth.chore(
      masked.map((secret) => `rm -rf -- ${shellWord(secret)}`),
      signal,
      this.mounts(),
    );

    const stale = this.#given("stale").map(({ path }) => path);
    if (stale.length > 0) {
      this.shortcomings.push(
        `Native sources changed, so what was compiled from the old ones is left out (${stale.slice(0, 3).join(", ")}). Build in the check.`,
      );
    }
    this.shortcomings.push(...(local?.shortcomings ?? []));
  }
}
