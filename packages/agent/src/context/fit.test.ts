import { expect, test } from "vitest";
import { Letter, USERS_WORDS } from "../brief/letter.ts";
import { messagesOf } from "../loop/conversation.ts";
import { asShown } from "../loop/journal.ts";
import { page } from "../tools/read-file.ts";
import { fitInto } from "./fit.ts";
import { Gauge } from "./gauge.ts";
import { viewOf } from "./view.ts";

const MODEL = "m";
const FIXED_BYTES = 6000;
const TASK = "Find the <one> fault.";

function dice(seed) {
  let state = seed * 7919 + 1;
  return (most) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % most;
  };
}

function textOf(roll, lines) {
  const word = ["plain ", "größer ", "😀😀", "語"][roll(4)];
  const width = roll(8) === 0 ? 2000 : 12;
  return Array.from(
    { length: 1 + roll(width > 12 ? 3 : lines) },
    (_, line) => `${line}:${word.repeat(roll(width))}`,
  ).join("\n");
}

function note(roll, task) {
  const letter = new Letter();
  if (task) letter.section("Task", task, USERS_WORDS);
  for (let left = roll(6) === 0 ? 60 : roll(4); left > 0; left--)
    letter.data(`Report ${left}`, textOf(roll, 100), { source: `p${left}`, of: "report" });
  letter.say("Go on.");
  return letter.seal(1);
}

function turn(roll, number) {
  const calls = Array.from({ length: 1 + roll(3) }, (_, place) => ({
    type: "tool-call",
    toolCallId: `c${number}.${place}`,
    toolName: "read_file",
    input: { path: textOf(roll, 20) },
  }));
  const content = [{ type: "reasoning", text: `signed ${number}` }, ...calls];
  const results = calls.map(() => ({
    ...page("a.txt", textOf(roll, 400), {}),
    kind: "result",
    tool: "read_file",
    outcome: "ok",
  }));
  return [{ kind: "reply", model: MODEL, reply: { content, finish: "stop" }, tokens: 0 }, ...results];
}

/** Fits the journal as the loop does, and gives the request. */
function send(journal, budget) {
  const gauge = new Gauge(journal, MODEL, FIXED_BYTES);
  const cuts = gauge.tokens(journal) > budget ? fitInto(journal, gauge, budget, false) : { gaps: {} };
  journal.push({ kind: "fit", model: MODEL, window: budget, ...cuts });
  expect(gauge.tokens(journal)).toBeLessThanOrEqual(budget);
  return { messages: messagesOf("", viewOf(journal), MODEL), isNewHistory: cuts.restart !== undefined };
}

const wordsOf = ({ content }) =>
  Array.isArray(content) ? content.map((part) => part.text ?? part.output?.value ?? "") : [];

test.each([1, 2, 3, 4])("a random conversation always fits, and its receipts are what was sent (seed %i)", (seed) => {
  const roll = dice(seed);
  const budget = [4500, 6000, 12_000, 24_000][seed % 4];
  const journal = [note(roll, TASK)];
  let earlier = [];
  let seen = 0;
  for (let number = 1; number <= 30; number++) {
    const { messages, isNewHistory } = send(journal, budget);
    if (isNewHistory) expect(JSON.stringify(messages)).not.toContain("signed");
    else expect(messages.slice(0, earlier.length)).toEqual(earlier);

    const sent = messages.flatMap(wordsOf).join("\n");
    expect(sent).toContain(TASK);
    expect(sent.isWellFormed()).toBe(true);
    expect(sent.split("<tutti-data>").length).toBe(sent.split("</tutti-data>").length);
    for (const [place, entry] of [...asShown(journal).entries()].slice(seen)) {
      for (const { start, end, form } of entry.excerpts ?? []) {
        const shown = (entry.text ?? entry.data).slice(start, end);
        expect(sent.includes(shown) && (journal[place].text ?? journal[place].data).includes(shown)).toBe(true);
        if (form) expect(shown.split("\n").filter((line) => !/^\d+\t/.test(line))).toEqual([]);
      }
    }

    [earlier, seen] = [messages, journal.length];
    journal.push(...turn(roll, number), ...(roll(5) === 0 ? [note(roll)] : []));
  }
});

test("old tool output goes before a note's material, and the newest output stays", () => {
  const letter = new Letter();
  letter.section("Task", TASK, USERS_WORDS);
  letter.data("A report", "What the explorer found.\n".repeat(100));
  const journal = [letter.seal(1)];
  for (let number = 1; number <= 12; number++) {
    const [reply, result] = turn(() => 0, number);
    journal.push(reply, { ...result, ...page("a.txt", `output ${number}.\n`.repeat(250), {}), kind: "result" });
  }
  const sent = send(journal, 16_000).messages.flatMap(wordsOf).join("\n");
  expect(sent).toContain(journal[0].text);
  const shown = Array.from({ length: 12 }, (_, index) => sent.includes(`250\toutput ${index + 1}.`));
  expect(shown.join()).toMatch(/^(false,){2,}(true,){2,}true$/);
});
