import { expect, test } from "vitest";
import { commandsIn, historyIn } from "../store-records.ts";
import { growthIn } from "./growth.ts";
import { judge } from "./judge.ts";

const callOf = (serial, from, more = {}) => ({
  serial,
  run: 1,
  role: "worker",
  agent: "left",
  caller: "worker-1",
  from,
  until: from + 100,
  tokens: 100,
  usd: 0.01,
  ...more,
});
const diffOf = (path, mark) => `diff --git a/${path} b/${path}\n+++ b/${path}\n-broken\n+fixed\n run 1\n+${mark}\n`;

/** Two builders. The first one's worker is killed in its second call, which another makes again. */
function soundRecords() {
  const events = [
    { seq: 1, type: "run.created", data: {} },
    { seq: 2, type: "agent.recovered", data: {} },
    { seq: 3, type: "run.finished", data: { status: "completed" } },
  ];
  const caps = { modelCalls: 4, tokens: 400, usd: 0.05, agents: 2, concurrency: 1 };
  const stored = { id: "r", status: "completed", finishedAt: "then", caps, usage: { modelCalls: 4, agents: 2 } };
  const patch = diffOf("left.txt", 3) + diffOf("right.txt", 4);
  const heard = structuredClone(events);
  return {
    runs: [{ number: 1, scene: "builders", ids: ["r", "r"], connections: 1, stored, events, heard, patch }],
    listed: ["r"],
    calls: [
      callOf(1, 0),
      callOf(2, 10_000, { follows: 1 }),
      callOf(3, 14_050, { follows: 1, caller: "worker-2" }),
      callOf(4, 20_000, { agent: "right", caller: "worker-3" }),
    ],
    commands: [3, 4],
    history: { r: { replies: [1, 3, 4], events: events.map(({ type }) => type), holds: 0 } },
    faults: [{ kind: "kill", target: "worker-1", from: 10_050, until: 12_000 }],
    stalls: [],
    slots: { limit: 2, free: 2 },
    leftOvers: [],
    errors: [],
  };
}

function kindsFound(doctor) {
  const records = soundRecords();
  doctor(records, records.runs[0]);
  return Object.entries(judge(records).violations).flatMap(([kind, found]) => (found.length > 0 ? kind : []));
}

const withRoom = ({ stored }) => {
  stored.caps = { concurrency: 9 };
  stored.usage.modelCalls = 9;
};
function callAgain(records, run, more) {
  withRoom(run);
  records.calls.push(callOf(5, 30_000, { agent: "right", ...more }));
}

test("a call that was in flight at a kill is reported, and is no violation", () => {
  expect(kindsFound(() => {})).toEqual([]);
  expect(judge(soundRecords()).figures).toMatchObject({
    "calls lost in flight": "1 (1 kill)",
    "recovery from one fault": "slowest 4.0 s, median 4.0 s, of 1",
  });
});

test("a process that wakes and makes the call that it was about to make repeats nothing", () => {
  const found = kindsFound((records, run) => {
    callAgain(records, run);
    records.faults.push({ kind: "freeze", target: "worker-1", from: 16_000, until: 29_990 });
  });
  expect(found).toEqual([]);
});

const DOCTORED = {
  "runs lost": {
    "it never ends": (_, run) => delete run.stored.finishedAt,
    "it is not listed": (records) => records.listed.pop(),
    "it is gone": (_, run) => Object.assign(run, { stored: { code: "not_found" }, heard: [], events: [] }),
  },
  "runs ended twice": {
    "a second end was written": ({ history }) => history.r.events.push("run.finished"),
    "a reader heard another end": (_, run) => Object.assign(run.heard[2].data, { status: "failed" }),
    "its key gave another id": (_, run) => run.ids.push("other"),
    "Redis holds a run that nobody was told of": ({ history }) => Object.assign(history, { other: history.r }),
  },
  "holes in events": {
    "the log skips a number": (_, run) => [run.events, run.heard].map((events) => events[2].seq++),
    "compaction dropped an event": ({ history }) => history.r.events.splice(1, 0, "tool.finished"),
    "a reader missed one": (_, run) => run.heard.splice(1, 1),
    "a reader heard one twice": (_, run) => run.heard.splice(1, 0, run.heard[0]),
    "a reader never heard the end": (_, run) => run.heard.pop(),
    "an event follows the end": ({ history }, run) => {
      for (const events of [run.events, run.heard]) events.push({ seq: 4, type: "tool.finished", data: {} });
      history.r.events.push("tool.finished");
    },
  },
  "caps passed": {
    calls: (_, run) => run.stored.caps.modelCalls--,
    tokens: (_, run) => run.stored.caps.tokens--,
    dollars: (_, run) => Object.assign(run.stored.caps, { usd: 0.039 }),
    agents: (_, run) => run.stored.caps.agents--,
    concurrency: ({ calls }) => Object.assign(calls[3], { from: 14_100 }),
    "a lost call was not counted": (_, run) => run.stored.usage.modelCalls--,
    "the fleet's calls in flight": ({ calls, slots }, run) => {
      withRoom(run);
      slots.limit = 1;
      calls[3].from = 14_100;
    },
  },
  "finished calls repeated": {
    "a kill is no excuse once the reply is stored": ({ history }) => history.r.replies.push(2),
    "a reply that a later call carried is finished": (records, run) => callAgain(records, run, { follows: 2 }),
    "the repeat's own reply need not be stored": (records, run) => callAgain(records, run),
    "a freeze that began after the first call is no excuse": (records, run) => {
      callAgain(records, run);
      records.faults.push({ kind: "freeze", target: "worker-1", from: 28_000, until: 29_990 });
    },
    "a command ran twice": ({ commands }) => commands.push(3),
  },
  "leaked slots": {
    "a slot is taken": ({ slots }) => slots.free--,
    "a reservation is open": ({ history }) => history.r.holds++,
    "a job is left": ({ leftOvers }) => leftOvers.push("tutti:queue:{default.lead}:active"),
  },
  "wrong results": {
    "another status": (_, run) => Object.assign(run, { scene: "callCap" }),
    "an edit is missing": (_, run) => Object.assign(run, { patch: run.patch.replace("+fixed\n", "") }),
    "a command that was cut off left its change": (_, run) => Object.assign(run, { patch: `${run.patch}+2\n` }),
    "it failed at a cap, though its lead was never lost": (_, run) => {
      run.scene = "callCap";
      Object.assign(run.stored, { status: "failed", error: { code: "cap" } });
    },
    "a reply never came": (_, run) => Object.assign(run, { scene: "question" }),
  },
  "calls lost for no reason": {
    "another process was killed": ({ faults }) => Object.assign(faults[0], { target: "worker-3" }),
    "the kill came long after the reply": ({ faults }) => Object.assign(faults[0], { from: 11_500 }),
    "it was only told to stop": ({ faults }) => Object.assign(faults[0], { kind: "restart" }),
    "Redis restarted": ({ faults }) => Object.assign(faults[0], { kind: "redis", target: "redis" }),
  },
};

for (const [kind, cases] of Object.entries(DOCTORED))
  test.each(Object.entries(cases))(`${kind}: %s`, (_, doctor) => expect(kindsFound(doctor)).toContain(kind));

test("a run's history is read from an append-only file", () => {
  const encode = (words) =>
    `*${words.length}\r\n${words.map((word) => `$${Buffer.byteLength(word)}\r\n${word}\r\n`).join("")}`;
  const file = [
    ["MULTI"],
    ["RPUSH", "tutti:run:{r}:journal:a", 'é\r\n{"toolCallId":"reply_7_0"}', '{"toolCallId":"reply_8_0"}'],
    ["rpush", "tutti:run:{r}:events", '{"type":"run.created"}', '{"type":"run.finished"}'],
    ["HSET", "tutti:run:{r}:ledger", "agent:a", "{}", "totals", '{"holds":1}'],
    ["DEL", "tutti:run:{r}:events"],
  ];
  expect(historyIn(commandsIn(Buffer.from(file.map(encode).join(""))))).toEqual({
    r: { replies: [7, 8], events: ["run.created", "run.finished"], holds: 1 },
  });
});

test("a soak tells a leak from a cache that fills, and from peaks", () => {
  const megabytes = (at) => Array.from({ length: 20 }, (_, place) => ({ "worker heap": at(place) * 2 ** 20 }));
  expect(growthIn(megabytes((place) => 30 + place / 2))).toHaveLength(1);
  expect(growthIn(megabytes((place) => 30 + Math.min(place, 8) * 10))).toEqual([]);
  expect(growthIn(megabytes((place) => (place === 19 ? 90 : 30)))).toEqual([]);
});
