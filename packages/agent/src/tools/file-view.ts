import type { Edit } from "@tutti/contract";
import { normalizePath, pathMatcher, type Tree } from "@tutti/workspace";
import { readScope, type Scope } from "./scopes.ts";

export type Authority = Scope & {
  /** Only a builder can. With no `writes` it owns everything. */
  canWrite: boolean;
  protect?: readonly string[];
  /** In place of `writes`: a batch's own files. They are paths and not patterns, even with a name like `[id].tsx`. */
  ownFiles?: readonly string[];
};

/** The files of one agent: its tree within its package's scope, what it may change, and its attachments. */
export class FileView {
  /** The tree with the agent's own edits. */
  tree: Tree | undefined;
  readonly attachment: (name: string) => Promise<string | undefined>;
  readonly allows: (path: string) => boolean;
  readonly isScoped: boolean;
  readonly canWrite: boolean;
  private readonly base: Tree | undefined;
  readonly ownsOnlyItsBatch: boolean;
  private readonly owns: (path: string) => boolean;
  private readonly isProtected: (path: string) => boolean;
  private visible: readonly string[] | undefined;

  constructor(base: Tree | undefined, authority: Authority, attachment: FileView["attachment"]) {
    const { reads, excludes, writes, protect, canWrite, ownFiles } = authority;
    const own = new Set(ownFiles);
    this.base = base;
    this.tree = base;
    this.attachment = attachment;
    this.isScoped = Boolean(reads?.length || excludes?.length);
    const isInScope = this.isScoped ? readScope(authority) : () => true;
    this.allows = (path) => own.has(path) || isInScope(path);
    this.canWrite = canWrite;
    this.ownsOnlyItsBatch = ownFiles !== undefined;
    if (canWrite && ownFiles) this.owns = (path) => own.has(path);
    else this.owns = canWrite && writes ? pathMatcher([...writes]) : () => canWrite;
    this.isProtected = canWrite && protect ? pathMatcher([...protect]) : () => false;
  }

  get paths(): readonly string[] {
    const all = this.tree?.paths ?? [];
    this.visible ??= this.isScoped ? all.filter(this.allows) : all;
    return this.visible;
  }

  get ownEdits(): Edit[] {
    return this.tree && this.base ? this.tree.editsSince(this.base) : [];
  }

  /** The write set is held against the diff too, whichever tool wrote. */
  get editsToHandIn(): Edit[] {
    return this.ownEdits.filter(({ path }) => this.mayChange(path));
  }

  apply(edits: readonly Edit[] | undefined): void {
    if (!edits?.length) return;
    this.tree = this.tree?.with(edits);
    this.visible = undefined;
  }

  /** The one rule for every way of writing: the tools, a command, and the diff that is handed in. */
  whyNotOwned(path: string): string | undefined {
    if (this.isProtected(path)) return "the user has protected that path";
    return this.owns(path) && this.allows(path) ? undefined : "that path is outside your write set";
  }

  readonly mayChange = (path: string): boolean => this.whyNotOwned(path) === undefined;

  /** What a command is given: a scope would mean nothing if `cat` could get round it. */
  visibleTree(): Tree {
    if (!this.tree) throw new Error("This run has no workspace.");
    const hidden = this.isScoped ? this.tree.paths.filter((path) => !this.allows(path)) : [];
    return hidden.length === 0 ? this.tree : this.tree.with(hidden.map((path) => ({ path, after: null })));
  }

  /** The workspace path that a model means. It may start from a slash, or from wherever a command saw the root. */
  resolve(typed: string): string | undefined {
    if (this.tree?.has(typed)) return typed;
    const path = normalizePath(typed.trim());
    if (path !== undefined || !typed.trim().startsWith("/")) return path;
    const parts = normalizePath(typed.trim().replace(/^\/+/, ""))?.split("/") ?? [];
    const endings = parts.map((_, skipped) => parts.slice(skipped).join("/"));
    const isFolder = (path: string): boolean => path === "" || this.paths.some((file) => file.startsWith(`${path}/`));
    return endings.find((ending, skipped) => this.tree?.has(ending) || (skipped === 0 && isFolder(ending)));
  }
}

/** How many are named of the files that commands made outside the write set. */
export const MOST_DROPPED = 200;

/** The edit tools write UTF-8. */
export const ONLY_BY_COMMAND = "That is a UTF-16 file. Only a command can change it.";
export const OUTSIDE_WORKSPACE = "That is outside the workspace. Paths are relative to its root.";

/** A name with a line break in it could otherwise pose as more lines of output. */
export const printablePath = (path: string): string => (/\p{Cc}/u.test(path) ? JSON.stringify(path) : path);
