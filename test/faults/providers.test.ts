import { expect, test } from "vitest";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";
import { answer, read, report, requestsOf, team, workspace } from "../support/team.ts";
import {
  dataOf,
  explorers,
  firstThen,
  job,
  rawStream,
  resultsIn,
  roomFor,
  solo,
  task,
  tooManyRequests,
  turnsOf,
} from "./scenes.ts";

const raw = (name, rawArguments) => ({ calls: [{ name, rawArguments }] });
const [A, B] = ["limit is 41", "back off twice"].map((text) => expect.stringContaining(text));

/** The tool results that a worker is sent after this reply. */
async function resultsAfter(reply, request = solo()) {
  const stack = await startStack(team({ a: [reply, read("src/c.ts"), report()] }));
  expect((await stack.run(request)).status).toBe("completed");
  return resultsIn(requestsOf(stack, "a")[1]);
}

test.each(["", "a"])("B13 a file of %j and 100,000 emoji is never cut inside one", async (start) => {
  const emoji = `${start}${"😀".repeat(100_000)}`;
  const long = emoji.slice(0, 60_000 + start.length);
  const a = [
    read("e.txt"),
    call("search", { pattern: "😀" }),
    read(long.slice(0, 1000 + start.length)),
    report({ result: long }),
  ];
  const stack = await startStack(team({ a }));
  const run = await stack.run(solo({ task: long, workspace: { files: { "e.txt": emoji } } }));
  expect(run.status).toBe("completed");
  expect(requestsOf(stack, "a")[1].lastText).toContain("😀😀");
  // JSON escapes a lone surrogate, and mending one after the cut would leave U+FFFD.
  const everything = JSON.stringify([run, await stack.events(run), stack.model.requests.map(({ body }) => body)]);
  expect(everything.match(/.{0,40}(\\ud[89a-f]|\ufffd)/)?.[0]).toBeUndefined();
});

test("B13 a lone surrogate in the model's own arguments is neither sent back nor stored", async () => {
  const a = [
    raw("search", '{"pattern":"x\\ud83d"}'),
    raw("submit_report", '{"status":"complete","result":"r\\ud83d"}'),
  ];
  const stack = await startStack(team({ a, lead: [raw("submit_answer", '{"answer":"a\\ud83d"}')] }));
  const run = await stack.run(solo());
  expect(run).toMatchObject({ status: "completed", result: { answer: "a\ufffd" } });
  const recording = await stack.http("GET", `/v1/runs/${run.id}/recording`);
  expect(JSON.stringify([await stack.events(run), recording.body])).not.toContain("\\ud83d");
});

const reading = (path) => ({ name: "read_file", arguments: JSON.stringify({ path }) });
test.each([
  ["the second has a null id", { index: 0, id: "c1" }, { index: 1, id: null }, "tool_calls"],
  ["neither has an index", { id: "c1" }, { id: "c2" }, "tool_calls"],
  ["neither has an index or an id", {}, {}, "tool_calls"],
  ['the reply ends with "stop"', { index: 0, id: "c1" }, { index: 1, id: "c2" }, "stop"],
])("B14 two streamed calls are both run when %s", async (_, first, second, finish) => {
  const reply = (request) => {
    const stream = rawStream(request);
    stream.delta({ tool_calls: [{ ...first, function: reading("a.txt") }] });
    stream.delta({ tool_calls: [{ ...second, function: reading("b.txt") }] });
    stream.finish(finish);
  };
  expect(await resultsAfter(reply)).toEqual([A, B]);
});

test.each([
  ["an object", raw("read_file", { path: "a.txt" }), A],
  ["encoded twice", raw("read_file", JSON.stringify('{"path":"a.txt"}')), A],
  ["empty", raw("list_files", ""), expect.stringContaining("src/c.ts")],
  ["null or a number as text", call("read_file", { path: "a.txt", offset: null, limit: "1" }), A],
  ["broken, as a tool error", raw("read_file", '{"{"path":'), expect.stringMatching(/^Error: .*JSON/)],
])("B16 arguments are taken when they are %s", async (_, reply, result) => {
  expect(await resultsAfter(reply)).toEqual([result]);
});

test("B16 a list sent as text is decoded", async () => {
  const lead = [call("submit_plan", { goal: "Explain", packages: JSON.stringify(explorers(1)) }), answer()];
  const stack = await startStack(team({ lead }));
  expect(await stack.run({ task, workspace })).toMatchObject({ status: "completed", packages: [{ id: "p1" }] });
});

test("B16 control: text that looks like a list stays text", async () => {
  const request = solo({ workspace: { files: { ...workspace.files, "[1,2]": "The limit is 41" } } });
  expect(await resultsAfter(read("[1,2]"), request)).toEqual([A]);
});

test("B19 another model is not sent the first one's reasoning or signatures", async () => {
  const signed = {
    reasoning: "r1-secret",
    calls: [{ ...read().calls[0], extra: { google: { thought_signature: "s1-secret" } } }],
  };
  const lead = [call("follow_up", { package: "a", message: "Again", tier: "strong" }), answer()];
  const script = team({ lead, a: [signed, report({ status: "blocked" }), report()] });
  const stack = await startStack(script, { settings: { modelStrong: "openai-compatible/other" } });
  expect((await stack.run(solo())).status).toBe("completed");
  const secrets = requestsOf(stack, "a").map(({ body }) => JSON.stringify(body).match(/\w+-secret/g)?.length ?? 0);
  expect(secrets).toEqual([0, 2, 0]);
});

const cutCall = { ...raw("read_file", '{"path":"a.txt'), finish: "length" };
const onlyThought = { reasoning: "Let me think", finish: "length" };

test.each([
  ["a call", cutCall],
  ["a report", { ...raw("submit_report", '{"status":"complete","result":"# Title\\nhalf'), finish: "length" }],
  ["its reasoning", onlyThought],
])("B21 a reply cut off in %s runs nothing, is told why, and is retried only so often", async (_, cut) => {
  const stack = await startStack(team({ a: [cut] }));
  const run = await stack.run(solo());
  expect(run).toMatchObject({ status: "partial", packages: [{ status: expect.not.stringMatching("accepted") }] });
  expect(requestsOf(stack, "a")[1].lastText).toMatch(/output limit/);
  expect(requestsOf(stack, "a").length).toBeLessThanOrEqual(5);
  expect((await dataOf(stack, run, "tool.finished")).filter(({ ok }) => ok)).toEqual([]);
  expect(await stack.events(run, "package.reported")).toEqual([]);
});

test("B21 a worker that was cut off can go on", async () => {
  const stack = await startStack(team({ a: [cutCall, onlyThought, read(), report()] }));
  expect((await stack.run(solo())).status).toBe("completed");
});

test.each([{ task }, { task, workspace }])("B21 a cut final answer is marked as cut (%#)", async (request) => {
  const stack = await startStack(() => ({ content: "The limit is", finish: "length" }));
  expect(await stack.run(request)).toMatchObject({
    status: "partial",
    result: { answer: "The limit is", gaps: [expect.stringContaining("cut off")] },
  });
});

test("B23 eight workers on two processes share one cool-down, and a wait uses no attempt", async () => {
  const refusals = [];
  let serving = 0;
  const limited = (reply) => (request) => {
    if (serving >= 2) {
      refusals.push(Date.now());
      return tooManyRequests(1);
    }
    serving++;
    request.response.once("close", () => serving--);
    return { ...reply, delayMs: 50 };
  };
  const settings = { concurrency: 4, modelRetries: 0 };
  const stack = await startStack(team({ worker: [limited(read()), limited(report())] }), { workers: 2, settings });
  const run = await stack.run(job(explorers(8), { caps: roomFor(8) }));
  expect(run).toMatchObject({ status: "completed", usage: { modelCalls: 17 } });
  expect(refusals.length).toBeGreaterThan(0);
  expect(await stack.events(run, "model.retrying")).toHaveLength(refusals.length);
});

test("B23 a process that was never refused keeps to the cool-down too", async () => {
  let refusedAt;
  const refuse = () => {
    refusedAt = Date.now();
    return tooManyRequests(2);
  };
  const waits = [];
  const timed = (reply) => () => {
    waits.push(Date.now() - refusedAt);
    return reply;
  };
  const stack = await startStack(team({ a: [firstThen(refuse, timed(read())), report()], lead: timed(answer()) }));
  const first = await stack.submit(solo());
  await stack.reached(first, "model.retrying");
  await Promise.all([stack.run({ task }), stack.settled(first)]);
  expect(waits).toHaveLength(3);
  expect(Math.min(...waits)).toBeGreaterThanOrEqual(2000);
});

test("B23 an agent in a long cool-down gives its place to another", async () => {
  const settings = { concurrency: 1, modelFast: "openai-compatible/busy", modelStrong: "openai-compatible/free" };
  const stack = await startStack(team({ p1: [tooManyRequests(600)] }), { settings });
  const [busy, free] = explorers(2);
  const run = await stack.submit(job([busy, { ...free, tier: "strong" }]));
  await stack.reached(run, "package.accepted");
  expect(turnsOf(stack, "p1")).toEqual([1]);
});

test("B24 with no credit the run stops calling, shows the provider's words, and resumes after a top-up", async () => {
  const broke = { status: 429, body: { error: { code: "insufficient_quota", message: "Add credit to go on." } } };
  const stack = await startStack(team({ a: [read(), broke] }));
  const run = await stack.run(solo());
  expect(run).toMatchObject({
    status: "waiting",
    waiting: { reason: "quota", message: expect.stringContaining("Add credit to go on.") },
  });
  stack.model.setScript(team());
  await stack.reply(run, "Topped up");
  expect(await stack.settled(run)).toMatchObject({ status: "completed", usage: { modelCalls: 3 } });
  expect(turnsOf(stack, "a")).toEqual([1, 2, 2]);
});

test("B24 a per-minute quota is waited out", async () => {
  const limit = tooManyRequests(1, "You exceeded your current quota of requests per minute.");
  const stack = await startStack(firstThen(limit, call("submit_answer", { answer: "Four." })));
  const run = await stack.run({ task });
  expect(run.status).toBe("completed");
  expect(await dataOf(stack, run, "model.retrying")).toMatchObject([{ reason: "rate_limit", waitMs: 1000 }]);
});
