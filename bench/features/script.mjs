// What the scripted model does for the features. A task names its play and a size.
import { needle, pathOf, prose, rowsOf, textOf, times } from "./inputs.mjs";

export const ANSWER = "The bridges hold.";
export const READS = 5;
export const MOST_CITED = 100;

export const taskOf = (play, size = 0, url = "") => `Play <${play}> at <${size}> on <${url}>.`;
export const objectiveOf = (part) => `Do part <${part}>.\n${prose(300, part * 300).trim()}`;

const cite = (source, place) => ({ claim: `Bridge ${place} has a limit`, source, quote: needle(place) });
const answer = (more) => [["submit_answer", { answer: ANSWER, ...more }]];
const report = (more) => [["submit_report", { status: "complete", result: `Found this: ${prose(500)}`, ...more }]];

const surveyor = ({ part }) => [
  times(READS, (place) => ["read_file", { path: pathOf(part + place) }]),
  report({ evidence: [cite(pathOf(part), part)] }),
];
const surveyed = ({ size }) =>
  answer({ citations: times(Math.min(size, MOST_CITED), (place) => cite(pathOf(place), place)) });

/** For the lead and for a worker: the calls of each turn. */
const PLAYS = {
  answer: { lead: () => [answer()] },
  parts: { lead: () => [answer()], worker: () => [report()] },
  survey: { lead: (scene) => [surveyed(scene)], worker: surveyor },
  ask: { lead: (scene) => [[["ask_user", { question: "Which bridge?" }]], surveyed(scene)], worker: surveyor },
  output: { lead: ({ size }) => [answer({ output: { rows: rowsOf(size) } })] },
  read: {
    lead: ({ size }) => [
      [["read_file", { path: "long.md", offset: size - 50, limit: 50 }]],
      answer({ citations: [cite("long.md", 0)] }),
    ],
  },
  search: {
    lead: ({ size }) => [
      [["search", { pattern: `limit of bridge ${size - 1} is \\d+` }]],
      answer({ citations: [cite(pathOf(size - 1), size - 1)] }),
    ],
  },
  talk: {
    lead: () => [answer()],
    worker: ({ size }) => [...times(size, (place) => [["read_file", { path: pathOf(place) }]]), report()],
  },
  write: {
    lead: () => [answer()],
    worker: ({ size }) => [
      ...times(size, (place) => [["write_file", { path: pathOf(place), content: textOf(place + size) }]]),
      report(),
    ],
  },
  fetch: {
    lead: ({ url }) => [answer({ citations: [cite(url, 0)] })],
    worker: ({ url }) => [
      [["fetch_url", { url, find: "of bridge 0" }]],
      report({ result: ANSWER, evidence: [cite(url, 0)] }),
    ],
  },
};

/** The model's reply. Undefined for a request of another kind of run. */
export function featureTurn({ tools, messages }) {
  const brief = messages[1].content;
  // A run that continues another is told the earlier task too, before its own.
  const [, play, size, url] = [...brief.matchAll(/Play <(\w+)> at <(\d+)> on <(.*?)>/g)].at(-1) ?? [];
  if (!play) return undefined;
  const offers = (name) => tools.some((tool) => tool.function.name === name);
  if (offers("submit_verdict")) return { calls: [["submit_verdict", { verdict: "pass" }]], ms: 0 };
  const scene = { size: Number(size), url, part: Number(/Do part <(\d+)>/.exec(brief)?.[1]) };
  const turns = PLAYS[play][offers("submit_answer") ? "lead" : "worker"](scene);
  return { calls: turns[messages.filter(({ role }) => role === "assistant").length] ?? turns.at(-1), ms: 0 };
}
