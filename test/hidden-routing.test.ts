import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { call } from "./support/scripted-model.ts";
import { startStack, TOKEN } from "./support/stack.ts";
import { answer, explorer, gate, plan, read, report, team, verdict, workspace } from "./support/team.ts";

const ROUTING = /scan-\w+|sleuth|explorer|specialist|verifier|\blead\b|openai-compatible|scripted|queues-7/i;
const settings = { stack: "queues-7", roles: { sleuth: { extends: "explorer", description: "Looks." } } };
const packages = [explorer("scan-limits"), explorer("scan-retries", { role: "sleuth" })];
const request = (policy, more) => ({ task: "Explain.", workspace, plan: plan(packages), policy, ...more });
const HIDDEN = { shows: "answer" };

const headers = { authorization: `Bearer ${TOKEN}` };
const textOf = async ({ url }, path, more) =>
  (await fetch(`${url}${path}`, { headers: { ...headers, ...more } })).text();

/** Resolves once the stream is open, to a function that gives all of it up to the end of a run. */
async function listen({ url }, path) {
  const closing = new AbortController();
  onTestFinished(() => closing.abort());
  const { body } = await fetch(`${url}${path}`, {
    headers: { ...headers, accept: "text/event-stream" },
    signal: closing.signal,
  });
  return async () => {
    let text = "";
    for await (const chunk of body.pipeThrough(new TextDecoderStream())) {
      text += chunk;
      if (/"run\.finished".*\n/.test(text)) break;
    }
    return text;
  };
}

/** The same over a websocket. */
async function listenOnSocket({ url }, path) {
  const socket = new WebSocket(`${url.replace("http", "ws")}${path}`, { headers });
  onTestFinished(() => socket.terminate());
  let text = "";
  const finished = new Promise((resolve) => {
    socket.on("message", (message) => {
      text += `${message}\n`;
      if (JSON.parse(message).type === "run.finished") resolve(text);
    });
  });
  await once(socket, "open");
  return () => finished;
}

async function everyResponse(stack, { id }) {
  const at = `/v1/runs/${id}`;
  const formats = ["summary", "items", "dispatch", "plan", "answer"].map((format) => `report?format=${format}`);
  const parts = ["events", "report", "recording", "plan", "exports/PLAN.md", "exports/PROGRESS.md", ...formats];
  const texts = await Promise.all([
    ...["/v1/runs", at, ...parts.map((part) => `${at}/${part}`)].map((path) => textOf(stack, path)),
    textOf(stack, `${at}/events`, { accept: "text/event-stream" }),
    stack.cancel({ id }).then(JSON.stringify),
  ]);
  return texts.join("\n");
}

test("003: never expose routing, subagent names or raw transcripts", async () => {
  const finding = {
    severity: "minor",
    criterion: "scan-limits was hasty",
    evidence: "The explorer's report is short.",
  };
  const citations = [
    { claim: "The limit is 41", source: "a.txt", quote: "The limit is 41." },
    { claim: "It was found", source: "scan-limits", quote: "Found it." },
  ];
  let start;
  const started = new Promise((resolve) => {
    start = resolve;
  });
  const stack = await startStack(
    team({
      worker: [() => started.then(() => ({ ...read(), content: "I am an explorer." })), report()],
      lead: [answer({ citations, gaps: ["scan-retries saw one file only."], next: ["Ask scan-limits again."] })],
      verifier: [read(), verdict({ findings: [finding], uncertainty: "What scan-retries meant." })],
    }),
    { settings },
  );
  const submitted = await stack.submit(request({ ...HIDDEN, verification: "V2" }));
  const [live, fullLive] = await Promise.all(
    ["", "&view=full"].map((view) => listen(stack, `/v1/runs/${submitted.id}/events?deltas=true${view}`)),
  );
  await stack.reached(submitted, "progress");
  const whileLive = await stack.get(submitted);
  start();
  const run = await stack.settled(submitted);

  expect(run).toMatchObject({
    status: "completed",
    shows: "answer",
    result: { answer: "The answer.", verdict: "pass" },
  });
  expect(run.result.citations.map(({ source }) => source)).toEqual(["a.txt"]);
  expect(run.result.findings).toHaveLength(1);
  expect(run.result.verification.notChecked).toContain("The review was unsure of: What […] meant.");
  const seen = [JSON.stringify([submitted, whileLive, run]), await live(), await everyResponse(stack, run)];
  expect(seen.join("\n")).not.toMatch(ROUTING);

  const events = await stack.events(run);
  const full = (await stack.http("GET", `/v1/runs/${run.id}/events?view=full`)).body.events;
  expect(events.map(({ seq }) => seq)).toEqual(full.map(({ seq }) => seq));
  expect(new Set(events.map(({ type }) => type))).toEqual(new Set(["run.created", "progress", "run.finished"]));
  expect(await fullLive()).toContain('"type":"delta"');
  for (const part of ["?", "/recording?", "/exports/PLAN.md?", "/report?format=items&"]) {
    expect(await textOf(stack, `/v1/runs/${run.id}${part}view=full`)).toContain("scan-limits");
  }
});

const refused = { status: 400, body: { error: { message: "The model scripted does not exist." } } };

test("003: unresolved blockers are named, without the routing, when no answer was written", async () => {
  const script = team({ "scan-retries": [refused], worker: [read(), report()], lead: [refused] });
  const stack = await startStack(script, { settings });
  const run = await stack.run(request(HIDDEN));
  expect(run).toMatchObject({ status: "partial", result: { answer: expect.stringContaining("Found it.") } });
  expect(run.result.gaps).toContain("Part of the work was not finished.");
  expect(run.result.verification.notChecked).toContainEqual(expect.stringContaining("No independent review"));
  expect(await everyResponse(stack, run)).not.toMatch(ROUTING);
});

test("003: an error is cleaned on the stream of all runs too, and other runs' errors are not", async () => {
  const stack = await startStack(() => refused, { settings });
  const [hidden, full] = await Promise.all([listen(stack, "/v1/events"), listen(stack, "/v1/events?view=full")]);
  const run = await stack.run({ task: "Explain.", policy: HIDDEN });
  expect(run).toMatchObject({ status: "failed", error: { code: "model" } });
  expect(`${await hidden()}${await everyResponse(stack, run)}`).not.toMatch(ROUTING);
  expect(await full()).toMatch(ROUTING);

  const plain = await listen(stack, "/v1/events");
  await stack.run({ task: "Explain." });
  expect(await plain()).toMatch(ROUTING);
});

test("003: a wait over stuck work does not name it, and the lead's own question is kept", async () => {
  const script = team({ "scan-retries": [refused], lead: [call("ask_user", { question: "Which file?" })] });
  const stack = await startStack(script, { settings });
  const stuck = await stack.run(request({ ...HIDDEN, whenStuck: "ask", followUps: 0 }));
  expect(stuck.waiting).toMatchObject({ reason: "question", stuck: true });
  expect(JSON.stringify([stuck, await stack.events(stuck)])).not.toMatch(ROUTING);
  await stack.reply(stuck, "Go on.");
  expect((await stack.settled(stuck)).waiting.message).toBe("Which file?");
});

test.each([
  ["a websocket", listenOnSocket],
  ["server-sent events", listen],
])("003: no routing shows over %s, on the run's stream or that of all runs, live or replayed", async (_, open) => {
  const held = gate();
  const question = "According to scan-limits it is 41, but the sleuth found 42. Which holds?";
  const stack = await startStack(
    team({
      "scan-retries": [held.before(refused)],
      worker: [held.before({ ...read(), content: "I am an explorer." }), report()],
      lead: [call("ask_user", { question }), refused],
    }),
    { settings },
  );
  const [all, allInFull] = await Promise.all(["", "?view=full"].map((view) => open(stack, `/v1/events${view}`)));
  const run = await stack.submit(request({ ...HIDDEN, whenStuck: "ask", followUps: 0 }));
  const own = `/v1/runs/${run.id}/events?deltas=true`;
  const [live, liveInFull] = await Promise.all([open(stack, own), open(stack, `${own}&view=full`)]);
  held.open();
  await stack.settled(run);
  await stack.reply(run, "Go on.");
  const cleaned = "According to […] it is 41, but […] found 42. Which holds?";
  expect((await stack.settled(run)).waiting.message).toBe(cleaned);
  await stack.reply(run, "The first.");
  await stack.settled(run);

  for (const stream of [all, live, await open(stack, own)]) {
    const text = await stream();
    expect(text).toContain(cleaned);
    expect(text).not.toMatch(ROUTING);
  }
  for (const stream of [allInFull, liveInFull]) expect(await stream()).toMatch(ROUTING);
});

test("003: the lead's own answer names no routing, and keeps what the user or the files named", async () => {
  const honest = "The rate-limiter package and the retry-queue worker share `scan-limits()`, as the client reported.";
  const asked = "So openai-compatible/scripted would do.";
  const text = `scan-limits found a cap. ${honest} ${asked}`;
  const citations = [{ claim: "It is a worker", source: "a.txt", quote: "Start retry-queue first." }];
  const stack = await startStack(
    team({ lead: [call("ask_user", { question: "Which model?" }), read(), answer({ answer: text, citations })] }),
    { settings },
  );
  const waiting = await stack.run({
    task: "Explain rate-limiter.",
    workspace: { files: { "a.txt": "Start retry-queue first.\n" } },
    plan: plan(["scan-limits", "rate-limiter", "retry-queue", "client"].map((id) => explorer(id))),
    policy: HIDDEN,
    caps: { agents: 5 },
  });
  await stack.reply(waiting, "I mean openai-compatible/scripted.");
  const run = await stack.settled(waiting);
  expect(run.result.answer).toBe(`[…] found a cap. ${honest} ${asked}`);
  expect(await textOf(stack, `/v1/runs/${run.id}/report`)).not.toContain("scan-limits found");
  expect((await stack.http("GET", `/v1/runs/${run.id}?view=full`)).body.result.answer).toBe(text);
});

test("003: the one answer keeps the format that the user asked for", async () => {
  const outputSchema = { type: "object", properties: { limit: { type: "number" } }, required: ["limit"] };
  const stack = await startStack(team({ lead: [answer({ output: { limit: 41 } })] }), { settings });
  const run = await stack.run(request(HIDDEN, { outputSchema }));
  expect(run).toMatchObject({ status: "completed", result: { output: { limit: 41 } } });
});

test("003: the output is masked as the answer is, unless its schema asks for those very words", async () => {
  const note = "scan-limits found a cap.";
  const stack = await startStack(team({ lead: [answer({ output: { notes: [note] } })] }), { settings });
  const outputWith = async (items) => {
    const outputSchema = { type: "object", properties: { notes: { type: "array", items } } };
    return (await stack.run(request(HIDDEN, { outputSchema }))).result.output;
  };
  expect(await outputWith({ type: "string" })).toEqual({ notes: ["[…] found a cap."] });
  expect(await outputWith({ enum: [note] })).toEqual({ notes: [note] });
});

test("003: a fallback's name is hidden as the first model's is", async () => {
  const broke = { status: 429, body: { error: { code: "insufficient_quota", message: "Add credit." } } };
  const script = ({ model }) => (model === "scripted" ? broke : answer({ answer: "I ran on spare-2." }));
  const modelFallbacks = { "openai-compatible/scripted": "openai-compatible/spare-2" };
  const stack = await startStack(script, { workers: 0, settings: { modelFallbacks } });
  expect((await stack.run({ task: "Who are you?", policy: HIDDEN })).result.answer).toBe("I ran on […].");
});

test("003: a question does not name a fallback either", async () => {
  const modelFallbacks = { "openai-compatible/scripted": "openai-compatible/spare-2" };
  const script = () => call("ask_user", { question: "I run on spare-2. May I go on with openai-compatible/spare-2?" });
  const stack = await startStack(script, { workers: 0, settings: { modelFallbacks } });
  const run = await stack.run({ task: "Who are you?", policy: HIDDEN });
  expect(run.waiting.message).toBe("I run on […]. May I go on with […]?");
  expect(JSON.stringify(await stack.events(run))).not.toContain("spare-2");
});
