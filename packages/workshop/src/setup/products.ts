import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Tree } from "@tutti/workspace";
import { obstacleTo, statsOf } from "../disk/walk.ts";
import type { Lease } from "../home/cache.ts";
import { dependencyKind, type Supply } from "../supplies/supply.ts";
import { type Inputs, isSatisfied, manifestsOf } from "./inputs.ts";

/** Describes a cache entry whose `files` and `home` hold what one `setup` made. */
export type Label = {
  manifests: string;
  inputs: Inputs;
  /** The outermost of the products in `files`. */
  paths: string[];
  /** Files of the tree that it made executable. */
  executables: string[];
  /** Only where the sandbox cannot show every copy at the same path. */
  madeIn?: { root: string; home: string };
};

export const readLabel = (entry: string): Label => JSON.parse(readFileSync(join(entry, "label.json"), "utf8"));
export const writeLabel = (entry: string, label: Label): void =>
  writeFileSync(join(entry, "label.json"), JSON.stringify(label), { flag: "wx" });

export class Products {
  readonly lease: Lease;
  readonly home: string;
  readonly supplies: Supply[];
  readonly executables: string[];
  readonly madeIn: Label["madeIn"];
  readonly #label: Label;
  #suitedId: string | undefined;

  constructor(lease: Lease) {
    const files = join(lease.folder, "files");
    this.lease = lease;
    this.#label = readLabel(lease.folder);
    this.home = join(lease.folder, "home");
    this.executables = this.#label.executables;
    this.madeIn = this.#label.madeIn;
    this.supplies = this.#label.paths
      .filter((path) => !obstacleTo(files, path))
      .map((path) => {
        const from = join(files, path);
        // A link that setup made must never become the source of a mount.
        return { path, from, kind: (statsOf(from)?.isDirectory() && dependencyKind(path, from)) || "other" };
      });
  }

  suit(tree: Tree): boolean {
    const { manifests, inputs } = this.#label;
    if (tree.id !== this.#suitedId && !(manifestsOf(tree) === manifests && isSatisfied(inputs, tree))) return false;
    this.#suitedId = tree.id;
    return true;
  }
}
