import { stripVTControlCharacters } from "node:util";
import { Team } from "@tutti/client";
import widthOf from "string-width";
import { expect, test } from "vitest";
import { drawTree } from "./tree.ts";

function drawn(events, screen = {}) {
  const team = new Team();
  for (const [second, [type, data]] of events.entries())
    team.add({ type, data, at: new Date(second * 1000).toISOString() });
  return drawTree(team, { columns: 80, rows: 24, startedAt: 0, now: events.length * 1000, ...screen });
}
const plain = (lines) => lines.map((line) => stripVTControlCharacters(line).trimEnd());
const started = (id, more) => [
  "package.started",
  { package: id, role: "explorer", agent: `explorer:${id}`, model: "m", ...more },
];
const call = (more) => ["model.finished", { inputTokens: 9000, outputTokens: 3000, usd: 0.25, model: "m", ...more }];

test("the tree shows each agent's time at work, tokens, cost and last move", () => {
  const lines = drawn([
    ["agent.started", { agent: "lead", role: "lead" }],
    call({ agent: "lead" }),
    ["agent.finished", { agent: "lead" }],
    started("a"),
    started("a/b", { parent: "a" }),
    ["tool.finished", { agent: "explorer:a/b", package: "a/b", tool: "read_file", target: "x.ts" }],
    ["package.stuck", { package: "a", detail: "it gave up" }],
  ]);
  expect(plain(lines)).toEqual([
    "7.0s · 1 call · 12k tokens · $0.2500",
    "├─ ○ lead               2.0s   12k tok  $0.2500",
    "└─ ✗ a explorer         3.0s                     it gave up",
    "   └─ ⠋ a/b explorer    3.0s                     read_file x.ts",
  ]);
});

test("batches that are in fold into their package", () => {
  const lines = drawn([
    started("audit"),
    ["package.split", { package: "audit", batches: 80 }],
    started("audit#1", { parent: "audit" }),
    call({ agent: "explorer:audit#1", package: "audit#1" }),
    ["package.accepted", { package: "audit#1" }],
    started("audit#2", { parent: "audit" }),
  ]);
  expect(plain(lines).slice(1)).toEqual([
    expect.stringMatching(/audit explorer.*12k tok.*1 of 80 batches in$/),
    expect.stringContaining("audit#2"),
  ]);
});

test("a large team fits a small screen, those at work first, and a model's text cannot command the terminal", () => {
  const done = Array.from({ length: 500 }, (_, n) => [
    started(`p${n}`),
    ["package.accepted", { package: `p${n}` }],
  ]).flat();
  const hostile = `\u001b]0;title\u0007\u001b[2J\r\n${"漢".repeat(80)}`;
  const lines = drawn(
    [...done, started(hostile), ["tool.finished", { package: hostile, tool: "search", target: hostile }]],
    { columns: 70, rows: 10 },
  );
  expect(lines.length).toBeLessThan(10);
  expect(Math.max(...lines.map((line) => widthOf(line)))).toBeLessThan(70);
  expect(plain(lines).slice(-2)).toEqual([expect.stringContaining("\\u001b]0;title"), "   and 495 more"]);
  for (const command of ["\u001b]", "\u001b[2J", "\u0007", "\r", "\n"]) expect(lines.join("")).not.toContain(command);
});
