import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readRecording, toRecording } from "../index.ts";
import {
  after,
  ask,
  callsIn,
  failure,
  modelsWith,
  namesAndInputs,
  OPENING,
  scratchFolder,
  scripted,
} from "../testing/harness.ts";

const turn = (agent, turn) => ({ caller: { runId: "run", agent, turn } });
const recordingOf = (...replies) => ({ format: 1, label: "test", replies });

function saved(content) {
  const path = join(scratchFolder(), "recording.json");
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
  return path;
}

test("a recorded reply is played with its text, calls, faults and usage", async () => {
  const calls = [
    { name: "read_file", args: { path: "a" } },
    { name: "read_file", rawArguments: "{" },
  ];
  const script = () => ({ content: "Looking.", reasoning: "Hm.", calls, finish: "length" });
  const reply = await ask((await scripted(script)).model);
  const recording = toRecording("test", [{ agent: "lead", turn: 1, reply }]);
  expect(recording.replies[0].reply).toEqual({
    text: "Looking.",
    calls: [calls[0], { name: "read_file", broken: expect.stringMatching(/cut off/) }],
    finish: "length",
    usage: reply.usage,
  });

  const path = saved(`\ufeff${JSON.stringify(recording, null, 2).replaceAll("\n", "\r\n")}`);
  expect(readRecording(path)).toEqual(recording);
  const shown = [];
  const played = await ask(await modelsWith().open(`replay/${path}`), { onText: (text) => shown.push(text) });
  expect(toRecording("test", [{ agent: "lead", turn: 1, reply: played }])).toEqual(recording);
  expect(shown).toEqual(["Looking."]);
});

test("replies are matched on agent and turn, and a missing one is named", async () => {
  const reading = (agent, turn) => ({
    agent,
    turn,
    reply: { calls: [{ name: "read_file", args: { path: `${agent}${turn}` } }] },
  });
  const model = await modelsWith().open(
    `replay/${saved(recordingOf(reading("a", 2), reading("b", 1), reading("a", 1)))}`,
  );
  const first = await ask(model, turn("a", 1));
  const second = await ask(model, { ...turn("a", 2), messages: after(OPENING, first) });
  expect([first, second].flatMap(namesAndInputs)).toEqual([
    ["read_file", { path: "a1" }],
    ["read_file", { path: "a2" }],
  ]);
  expect(callsIn(second)[0].toolCallId).not.toBe(callsIn(first)[0].toolCallId);
  expect(second.usage.input).toBeGreaterThan(first.usage.input);
  expect(model.price).toBeUndefined();
  expect(await failure(ask(model, turn("b", 2)))).toMatchObject({
    kind: "fatal",
    message: expect.stringContaining('no reply for turn 2 of agent "b"'),
  });
});

const HI = { agent: "lead", turn: 1, reply: { text: "Hi" } };

test.each([
  ["{", /cannot be read as a recording/],
  [{ ...recordingOf(), format: 2 }, /format/],
  [recordingOf({ ...HI, reply: { txt: "Hi" } }), /replies\[0\].reply: unknown field "txt": did you mean "text"/],
  [recordingOf(HI, HI), /two replies for turn 1 of agent "lead"/],
])("the recording %j is refused before any call", (content, why) => {
  const path = saved(content);
  expect(modelsWith().check(`replay/${path}`)).toMatch(why);
  expect(modelsWith().check(`replay/${path}`)).toContain(path);
});
