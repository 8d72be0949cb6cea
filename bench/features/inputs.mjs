// What the features work on. It is cut from the READMEs of the installed packages, which nobody wrote for this.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { here } from "../processes.mjs";

const FILE_CHARS = 4000;
let corpus;

function readCorpus() {
  const paths = readdirSync(here("../node_modules")).map((name) => here(`../node_modules/${name}/README.md`));
  const texts = paths.filter(existsSync).map((path) => readFileSync(path, "utf8"));
  return texts.join("\n").replaceAll("\r", "");
}

export function prose(length, from = 0) {
  corpus ??= readCorpus();
  const start = from % corpus.length;
  return corpus
    .repeat(Math.ceil((start + length) / corpus.length))
    .slice(start, start + length)
    .toWellFormed();
}

export const times = (count, make) => Array.from({ length: count }, (_, place) => make(place));

/** A sentence that no README has, for a search to find and an agent to quote. */
export const needle = (place) => `The load limit of bridge ${place} is 41 tonnes.`;

export const pathOf = (place) => `docs/part${place % 20}/note${place}.md`;
export const textOf = (place) => `${prose(FILE_CHARS, place * FILE_CHARS)}\n\n${needle(place)}`;

/** `unique` keeps every cache cold. */
export const filesOf = (count, unique) =>
  Object.fromEntries(times(count, (place) => [pathOf(place), `${textOf(place)}\n${unique}\n`]));

export const rowsOf = (count) => times(count, (id) => ({ id, name: prose(40, id * 40), tags: ["a", "b"] }));
