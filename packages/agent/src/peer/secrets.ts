import type { Edit } from "@tutti/contract";
import type { FileRef, Tree } from "@tutti/workspace";

/** A shorter value, such as `1` or `true`, is no key, and is in every other text. */
const SHORTEST_SECRET = 8;

/** The variables that the operator gives the peer. Any of them may be a key, so none may come back. */
export class Secrets {
  readonly variables: Record<string, string>;
  private readonly guarded: [name: string, value: string][];

  constructor(names: readonly string[], env: Record<string, string | undefined>) {
    const given = names.flatMap((name): [string, string][] => (env[name] ? [[name, env[name]]] : []));
    this.variables = Object.fromEntries(given);
    // The longest go first, since one may hold another.
    this.guarded = given
      .map(([name, value]): [string, string] => [name, value.trim()])
      .filter(([, value]) => value.length >= SHORTEST_SECRET)
      .sort(([, a], [, b]) => b.length - a.length);
  }

  hide(text: string): string {
    return this.guarded.reduce(
      (hidden, [name, value]) =>
        hidden.replaceAll(value, `[${name}]`).replaceAll(JSON.stringify(value).slice(1, -1), `[${name}]`),
      text,
    );
  }

  /** Whether the edit would bring a secret into a file that did not hold it. */
  async areIn({ path, before, after }: Edit, tree: Tree): Promise<boolean> {
    if (!after || this.guarded.length === 0) return false;
    const bytesOf = async (file: FileRef | null): Promise<Buffer | undefined> =>
      file ? (await tree.readBytes([file]))[0] : undefined;
    const [was, is] = await Promise.all([bytesOf(before), bytesOf(after)]);
    return this.guarded.some(
      ([, value]) => (!before && path.includes(value)) || (is?.includes(value) && !was?.includes(value)),
    );
  }
}
