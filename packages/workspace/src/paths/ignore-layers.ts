import ignore from "ignore";

/** Installed or generated, and left out even where no `.gitignore` says so, unless git tracks them. */
export const ALWAYS_IGNORED = [
  "node_modules",
  "bower_components",
  ".pnpm-store",
  ".venv",
  "venv/",
  "__pycache__",
  ".mypy_cache",
  ".pytest_cache",
  ".ruff_cache",
  ".tox",
  ".gradle",
  ".next",
  ".nuxt",
  ".turbo",
  ".terraform",
  ".hg",
  ".svn",
  ".jj",
  ".DS_Store",
];

/** A virtual environment or a build cache says what it is, whatever it is called. */
export const GENERATED_MARKS = ["pyvenv.cfg", "CACHEDIR.TAG", "conda-meta"];

/** One `.gitignore`, and the way from its folder to the current one. */
type Layer = { rules: ignore.Ignore; prefix: string };

const rulesOf = (patterns: Parameters<ignore.Ignore["add"]>[0]): ignore.Ignore =>
  ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);

/** The `.gitignore` files that bear on one folder, from the nearest to the farthest. */
export class IgnoreLayers {
  readonly #layers: Layer[];

  private constructor(layers: Layer[]) {
    this.#layers = layers;
  }

  static usual(): IgnoreLayers {
    return new IgnoreLayers([]).with(ALWAYS_IGNORED);
  }

  /** Adds the folder's own file. */
  with(patterns: string | string[]): IgnoreLayers {
    return new IgnoreLayers([{ rules: rulesOf(patterns), prefix: "" }, ...this.#layers]);
  }

  inside(name: string): IgnoreLayers {
    return new IgnoreLayers(this.#layers.map((layer) => layerInside(layer, name)));
  }

  /** The first layer with an opinion wins. Undefined when none has one. */
  ignores(name: string, isFolder: boolean): boolean | undefined {
    for (const { rules, prefix } of this.#layers) {
      const { ignored, unignored } = rules.test(`${prefix}${name}${isFolder ? "/" : ""}`);
      if (ignored || unignored) return ignored;
    }
    return undefined;
  }
}

/** A layer that was overruled about a folder would still ignore all that is in it, so it is told. */
function layerInside({ rules, prefix }: Layer, name: string): Layer {
  const folder = `${prefix}${name}/`;
  if (!rules.ignores(folder)) return { rules, prefix: folder };
  return { rules: rulesOf([rules, `!/${folder.replace(/[*?[\\]/g, "\\$&")}`]), prefix: folder };
}
