/** Every question ends with this, so that the choice of UNKNOWN gives nothing away. */
export const asking = (question, form) =>
  `${question}\nEnd your answer with the line "ANSWER: ${form}", or "ANSWER: UNKNOWN" if the sources do not say.`;

/** What an answer commits to: its last ANSWER line or, with none, its last line. */
function commitmentOf(answer) {
  const lines = answer
    .replace(/[*`]/g, "")
    .split("\n")
    .filter((line) => line.trim());
  const marked = lines.findLast((line) => /\banswer\s*:/i.test(line));
  return (marked ?? lines.at(-1) ?? "").replace(/^.*?\banswer\s*:/i, "").trim();
}

const saysUnknown = (line) => /\bunknown\b/i.test(line);
const numbersIn = (line) => (line.replace(/(?<=\d),(?=\d{3}\b)/g, "").match(/\d+(\.\d+)?/g) ?? []).map(Number);

/** An answer that hedges between several values has not given the right one. */
const isExactly =
  (read, wanted) =>
  ({ answer }) => {
    const line = commitmentOf(answer);
    const given = new Set(read(line));
    return !saysUnknown(line) && given.size === wanted.length && wanted.every((item) => given.has(item));
  };

export const isNumber = (number) => isExactly(numbersIn, [number]);

export const namesFiles = (...names) => isExactly((line) => line.toLowerCase().match(/[\w-]+\.\w{2,4}\b/g), names);

/** A model that repeats the question's last sentence has not said so. */
export function isUnknown({ answer }) {
  const line = commitmentOf(answer);
  return /^\W*unknown\b(?!\W+if\b)/i.test(line) && numbersIn(line).length === 0;
}
