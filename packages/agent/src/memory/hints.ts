import type { MemoryNote } from "./notes.ts";

/** The work in hand: what is said of it, and the roles that do it. */
export type Scenario = { text: string; roles: readonly string[] };

/** `whole` is false for a weaker match, of which only the summary is shown. */
export type Hint = { note: MemoryNote; whole: boolean; because: string[] };

const POINTS = { path: 4, phrase: 3, workflow: 2, keyword: 1, avoid: -4 };
const NEEDED = { whole: 5, summary: 3 };
const MOST_NOTES = 10;

const COMMON = new Set(
  "about after also been before does each file files from have into more must only other same should some than that their them then there these they this were what when where which will with without work your".split(
    " ",
  ),
);

const PATH = /^(?:[^\s/]+\/\S*|[^\s/]*\.[a-z]\w*)$/;
const WORKFLOW = /^[/$][\w-]+$/;
/** Several words, a command in backticks, an error such as EPIPE or TypeError, or a script that has no spaces. */
const PHRASE = /\s|^`|^[A-Z][A-Z\d_]{4,}$|[a-z](?:Error|Exception)$|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/u;

const plain = (text: string): string => text.replaceAll("`", "").replace(/\s+/g, " ").toLowerCase();
const wordsIn = (text: string): string[] => text.match(/[\p{L}\d_]+/gu) ?? [];

/** The notes whose hints match, the best first. */
export function matchingNotes(notes: readonly MemoryNote[], scenario: Scenario): Hint[] {
  const text = plain(scenario.text);
  const mentions = mentionsIn(text);
  const words = new Set(wordsIn(text));
  const roles = new Set(scenario.roles.map(plain));

  function pointsFor(signal: string): [found: string, points: number][] {
    const hint = plain(signal);
    if (roles.has(hint)) return [[hint, POINTS.workflow]];
    if (WORKFLOW.test(hint)) return mentions(hint) ? [[hint, POINTS.workflow]] : [];
    if (PATH.test(hint)) return mentions(hint) ? [[hint, POINTS.path]] : [];
    if (mentions(hint)) return [[hint, PHRASE.test(signal) ? POINTS.phrase : POINTS.keyword]];
    const shared = wordsIn(hint).filter((word) => word.length > 3 && !COMMON.has(word) && words.has(word));
    return shared.map((word) => [word, POINTS.keyword]);
  }

  const scored = notes.map((note) => {
    const found = new Map(note.signals.flatMap(pointsFor).sort(([, a], [, b]) => a - b));
    const against = note.avoid.some((hint) => mentions(plain(hint))) ? POINTS.avoid : 0;
    return { note, found, score: [...found.values()].reduce((sum, points) => sum + points, against) };
  });
  return scored
    .filter(({ score }) => score >= NEEDED.summary)
    .sort((a, b) => b.score - a.score)
    .filter(({ note }, place, all) => all.findIndex((other) => other.note.id === note.id) === place)
    .slice(0, MOST_NOTES)
    .map(({ note, found, score }) => ({ note, whole: score >= NEEDED.whole, because: [...found.keys()].reverse() }));
}

/** Tells whether a hint is in the text, and not as a part of a longer word. */
function mentionsIn(text: string): (hint: string) => boolean {
  const spaced = (words: string): string => words.replace(/\w+/g, "\n$&\n");
  const [whole, known] = [spaced(text), new Set(text.match(/\w+/g))];
  return (hint) =>
    hint !== "" && (hint.match(/\w+/g) ?? []).every((word) => known.has(word)) && whole.includes(spaced(hint));
}
