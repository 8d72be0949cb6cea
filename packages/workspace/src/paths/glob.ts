// Glob libraries emit expressions that backtrack, so that `*a*a*a*a*a*a*a*b` can stall the process, and models write
// our globs. Here each wildcard keeps its first fit, which is always enough, and is never tried again.

const INNERMOST_CHOICE = /(?<!\\)\{([^{},]*,[^{}]*)\}/;
const TOKEN = /\\.|\[[!^]?[^[\]]+\]|./gsu;

/** `*.{js,ts}` as `*.js` and `*.ts`, or undefined when that makes more than `most` globs. */
export function expandBraces(glob: string, most: number): string[] | undefined {
  const globs = new Set([glob]);
  for (const next of globs) {
    const choice = INNERMOST_CHOICE.exec(next);
    if (choice) {
      globs.delete(next);
      const [before, after] = [next.slice(0, choice.index), next.slice(choice.index + choice[0].length)];
      for (const option of choice[0].slice(1, -1).split(",")) globs.add(before + option + after);
    }
    if (globs.size > most) return undefined;
  }
  return [...globs];
}

/** For a glob without braces. Matches a path that it names, or that lies in a folder that it names. */
export function globMatcher(glob: string): (path: string) => boolean {
  const expression = globToRegExp(glob);
  // Most paths are ruled out far more cheaply by lacking the glob's longest plain text.
  const plain = glob
    .split(/\[.*\]|[*?/\\]/s)
    .reduce((longest, text) => (text.length > longest.length ? text : longest));
  return (path) => path.includes(plain) && expression.test(path);
}

function globToRegExp(glob: string): RegExp {
  let groups = 0;
  const firstFit = (source: string): string => {
    groups += 1;
    return `(?=(?<g${groups}>${source}))\\k<g${groups}>`;
  };

  const nameSource = (name: string): string => {
    const pieces = splitAt(name.match(TOKEN) ?? [], "*").map((tokens) => tokens.map(tokenSource).join(""));
    const [head, ...middle] = pieces;
    const tail = middle.pop();
    const fits = middle.filter(Boolean).map((piece) => firstFit(`[^/]*?${piece}`));
    return `${head}${fits.join("")}${tail === undefined ? "" : `[^/]*${tail}`}(?:/|$)`;
  };

  const runs = splitAt(glob.split("/").filter(Boolean), "**");
  const [head, ...rest] = runs.map((names) => names.map((name) => `(?=[^/])${nameSource(name)}`).join(""));
  const fits = rest.filter(Boolean).map((run) => firstFit(`(?:[^/]+/)*?${run}`));
  return new RegExp(`^${head}${fits.join("")}`, "u");
}

function splitAt(items: string[], separator: string): string[][] {
  const runs: string[][] = [[]];
  for (const item of items) {
    if (item === separator) runs.push([]);
    else runs.at(-1)?.push(item);
  }
  return runs;
}

function tokenSource(token: string): string {
  if (token === "?") return "[^/]";
  const [, negation, members] = /^\[([!^]?)(.+)\]$/su.exec(token) ?? [];
  if (members === undefined) return escaped(token.replace(/^\\(?=.)/s, ""));
  const ranges = members.replace(/(.)(?:-(.))?/gsu, (_, from: string, to: string = from) =>
    codeOf(from) <= codeOf(to) ? `${escaped(from)}-${escaped(to)}` : "",
  );
  // Brackets also match themselves, for `app/[id]/*.tsx`.
  const itself = [...token].map(escaped).join("");
  return `(?:${itself}|(?!/|${itself})[${negation ? "^" : ""}${ranges}])`;
}

const codeOf = (character: string): number => character.codePointAt(0) ?? 0;
const escaped = (character: string): string => `\\u{${codeOf(character).toString(16)}}`;
