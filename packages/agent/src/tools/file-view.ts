import { InputError, type Plan } from "@tutti/contract";
import { normalizePath, scopeOf, type Workspace } from "@tutti/workspace";

export type Scope = { reads?: string[]; excludes?: string[] };

/** The files that one agent may see: the workspace within its package's scope, and its attachments. */
export class FileView {
  readonly workspace: Workspace | undefined;
  readonly attachment: (name: string) => Promise<string | undefined>;
  readonly allows: (path: string) => boolean;
  readonly isScoped: boolean;
  private visible: readonly string[] | undefined;

  constructor(workspace: Workspace | undefined, scope: Scope, attachment: FileView["attachment"]) {
    this.workspace = workspace;
    this.attachment = attachment;
    this.isScoped = Boolean(scope.reads?.length || scope.excludes?.length);
    this.allows = this.isScoped ? scopeOf(scope) : () => true;
  }

  get paths(): readonly string[] {
    const all = this.workspace?.paths ?? [];
    this.visible ??= this.isScoped ? all.filter(this.allows) : all;
    return this.visible;
  }

  /** The workspace path that a model means. Models often start one with a slash, meaning the workspace's root. */
  resolve(typed: string): string | undefined {
    if (this.workspace?.has(typed)) return typed;
    const path = normalizePath(typed.trim());
    if (path !== undefined) return path;
    const fromRoot = normalizePath(typed.trim().replace(/^\/+/, ""));
    const exists = (path: string): boolean =>
      path === "" || this.paths.some((file) => `${file}/`.startsWith(`${path}/`));
    return fromRoot !== undefined && exists(fromRoot) ? fromRoot : undefined;
  }
}

/** Throws an `InputError` for a package whose globs cannot be read, or whose `reads` would leave it blind. */
export function checkScopes({ packages }: Plan, workspace: Workspace | undefined, parent = ""): void {
  for (const [place, pkg] of packages.entries()) {
    const field = `${parent}packages[${place}].reads`;
    let allows: (path: string) => boolean;
    try {
      allows = scopeOf(pkg);
    } catch (error) {
      throw error instanceof InputError ? InputError.at(field, error.message, "invalid_plan") : error;
    }
    if (!workspace || !pkg.reads?.length) continue;
    const seesSomething = pkg.reads.some((path) => workspace.has(path) && allows(path)) || workspace.paths.some(allows);
    if (!seesSomething) throw InputError.at(field, "matches no file. Mend it, or leave it out.", "invalid_plan");
  }
}

export const OUTSIDE_WORKSPACE = "That is outside the workspace. Paths are relative to its root.";

/** A name with a line break in it could otherwise pose as more lines of output. */
export const printablePath = (path: string): string => (/\p{Cc}/u.test(path) ? JSON.stringify(path) : path);
