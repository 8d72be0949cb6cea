import { mkdtemp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { Run } from "@tutti/contract";
import { expect, test } from "vitest";
import { call } from "./support/scripted-model.ts";
import { startStack } from "./support/stack.ts";
import {
  answer,
  explorer,
  gate,
  never,
  plan,
  read,
  report,
  requestsOf,
  statuses,
  team,
  verdict,
  workspace,
} from "./support/team.ts";

const task = "What is the limit?";
const three = plan([explorer("p1"), explorer("p2"), explorer("p3")], { assessment: { risk: "med" } });
const limit = { claim: "The limit is 41", source: "a.txt:1", quote: "limit is 41" };
const readsTwice = [read("a.txt"), read("b.txt"), report({ evidence: [limit] })];
const major = (evidence) =>
  verdict({ verdict: "fail", findings: [{ severity: "major", criterion: "Accuracy", evidence }] });

test("000: a simple question is one model call", async () => {
  const stack = await startStack(() => ({ content: "Four." }));
  const run = await stack.run({ task: "What is 2 + 2?" });
  expect(run).toMatchObject({ status: "completed", result: { answer: "Four." }, usage: { modelCalls: 1, agents: 0 } });
  expect(run.result.verification).toMatchObject({ tier: "V0", checked: [] });
});

test("three explorers and a review take twelve calls, across three processes", async () => {
  const script = team({ lead: [call("submit_plan", three), answer({ citations: [limit] })], worker: readsTwice });
  const stack = await startStack(script, { processes: true });
  const run = Run.parse(await stack.run({ task, workspace }));

  expect(run).toMatchObject({ status: "completed", usage: { modelCalls: 12, agents: 4 } });
  expect(run.result).toMatchObject({ verdict: "pass", gaps: [], citations: [{ ...limit, backing: "quote found" }] });
  expect(run.usage.inputTokens + run.usage.outputTokens).toBe(stack.model.totalTokens);
  expect(run.usage.byAgent.map(({ agent, modelCalls }) => [agent, modelCalls])).toEqual([
    ["explorer:p1", 3],
    ["explorer:p2", 3],
    ["explorer:p3", 3],
    ["lead", 2],
    ["verifier", 1],
  ]);
  const events = await stack.events(run);
  expect(events.map(({ seq }) => seq)).toEqual(events.map((_, place) => place + 1));
  expect([events[0].type, events.at(-1).type]).toEqual(["run.created", "run.finished"]);
  await expect
    .poll(() => stack.workers[0].logs)
    .toContainEqual(expect.objectContaining({ runId: run.id, packageId: "p2" }));
  await expect
    .poll(() => stack.verifiers[0].logs)
    .toContainEqual(expect.objectContaining({ runId: run.id, agent: "verifier" }));
});

test("a plan in the request saves the planning call", async () => {
  const stack = await startStack(team({ worker: readsTwice }));
  const run = await stack.run({ task, workspace, plan: three });
  expect(run).toMatchObject({ status: "completed", usage: { modelCalls: 11 } });
  expect(requestsOf(stack, "lead")[0].text).toContain("Objective <p3>");
});

test("each request of an agent extends its last one", async () => {
  const stack = await startStack(team({ lead: [read(), call("submit_plan", three), answer()], worker: readsTwice }));
  await stack.run({ task, workspace });
  for (const who of ["lead", "p1"]) {
    const [first, second, third] = requestsOf(stack, who).map(({ body }) => body);
    expect(second.messages.slice(0, first.messages.length)).toEqual(first.messages);
    expect(third.messages.slice(0, second.messages.length)).toEqual(second.messages);
    expect(third.tools).toEqual(first.tools);
  }
});

test("000: a package starts as soon as its own inputs are in, and is told only of those", async () => {
  const slow = gate();
  const script = team({ a: [read(), report({ result: "From a." })], slow: [slow.before(read()), report()] });
  const stack = await startStack(script);
  const packages = [explorer("a"), explorer("slow"), explorer("b", { dependsOn: ["a"] })];
  const run = await stack.submit({ task, workspace, plan: plan(packages) });

  await stack.reached(run, "package.accepted", 2);
  expect(statuses(await stack.get(run))).toEqual({ a: "accepted", slow: "running", b: "accepted" });
  const [brief] = requestsOf(stack, "b");
  expect(brief.text).toContain("From a.");
  expect(brief.text).toContain(task);
  expect(brief.text).not.toContain("Objective <slow>");
  expect(requestsOf(stack, "lead")).toEqual([]);
  slow.open();
  expect((await stack.settled(run)).status).toBe("completed");
});

test("000: the reviewer sees the task, the contract, the answer and the evidence, but no worker's account", async () => {
  const stack = await startStack(
    team({ worker: [read(), report({ result: "Trust me entirely.", evidence: [limit] })] }),
  );
  const given = plan([explorer("a")], { acceptance: ["Names the number"] });
  await stack.run({ task, workspace, plan: given, acceptance: ["Is short"], policy: { verification: "V2" } });
  const [{ text }] = requestsOf(stack, "verifier");
  for (const part of [task, "Names the number", "Is short", "The answer.", "limit is 41"]) expect(text).toContain(part);
  expect(text).not.toContain("Trust me");
});

test("high risk gets an adversarial review, by another model family when there is one", async () => {
  const settings = { model: "openai-compatible/qwen3", modelStrong: "openai-compatible/llama-4" };
  const stack = await startStack(team(), { settings });
  const run = await stack.run({ task, workspace, plan: plan([explorer("a")], { assessment: { risk: "high" } }) });
  expect(requestsOf(stack, "verifier")).toMatchObject([
    { model: "llama-4", text: expect.stringContaining("stakes are high") },
  ]);
  expect(run.result.verification.checked.at(-1)).toMatch(/Adversarial .*another model family/);
});

test("a lead that answers alone gets a review by naming the risk", async () => {
  const stack = await startStack(team({ lead: [answer({ risk: "med" })] }));
  expect((await stack.run({ task })).result).toMatchObject({ verdict: "pass", verification: { tier: "V2" } });
});

test("a failed review is repaired, and the same reviewer passes the new answer", async () => {
  const script = team({
    lead: [answer({ answer: "42" }), answer({ answer: "41" })],
    verifier: [major("a.txt says 41"), verdict()],
  });
  const stack = await startStack(script);
  const run = await stack.run({ task, workspace, policy: { verification: "V2" } });
  expect(run).toMatchObject({ status: "completed", result: { answer: "41", verdict: "pass" }, usage: { agents: 1 } });
  expect(requestsOf(stack, "lead")[1].lastText).toContain("a.txt says 41");
  expect(requestsOf(stack, "verifier")[1].lastText).not.toContain(task);
});

test("000: there are two repairs at most", async () => {
  const stack = await startStack(team({ verifier: ({ turn }) => major(`fault ${turn}`) }));
  const run = await stack.run({ task, workspace, policy: { verification: "V2" } });
  expect(run).toMatchObject({
    status: "partial",
    result: { verdict: "fail", gaps: [expect.stringContaining("fault 3")] },
  });
  expect(await stack.events(run, "repair.started")).toHaveLength(2);
});

test("a finding that comes back after its repair ends the loop early", async () => {
  const stack = await startStack(team({ verifier: [major("the same fault")] }));
  const run = await stack.run({ task, workspace, policy: { verification: "V2" } });
  expect(run.status).toBe("partial");
  expect(requestsOf(stack, "verifier")).toHaveLength(2);
});

test("a pass that carries a major finding is a fail", async () => {
  const findings = [{ severity: "major", criterion: "Accuracy", evidence: "wrong" }];
  const stack = await startStack(team({ verifier: [verdict({ findings })] }));
  const run = await stack.run({ task, workspace, policy: { verification: "V2", repairs: 0 } });
  expect(run).toMatchObject({ status: "partial", result: { verdict: "fail" } });
});

test("000: the lead's gaps do not change the status, but its word that the task is not done does", async () => {
  const stack = await startStack(team({ lead: [answer({ gaps: ["No tests were read"] })] }));
  expect(await stack.run({ task })).toMatchObject({ status: "completed", result: { gaps: ["No tests were read"] } });
  stack.model.setScript(team({ lead: [answer({ status: "partial" })] }));
  expect((await stack.run({ task })).status).toBe("partial");
});

const blocked = report({ status: "blocked", result: "Cannot tell." });
const followUp = (more) => call("follow_up", { package: "a", message: "Look in b.txt", ...more });

test("000: a stuck package gets one follow-up, to the same agent, and then no more", async () => {
  const stack = await startStack(team({ lead: [followUp(), followUp(), answer()], a: [blocked] }));
  const run = await stack.run({ task, workspace, plan: plan([explorer("a")]) });
  expect(requestsOf(stack, "a").map(({ turn }) => turn)).toEqual([1, 2]);
  expect(requestsOf(stack, "a")[1].lastText).toContain("Look in b.txt");
  expect(requestsOf(stack, "lead")[2].lastText).toContain("has had its follow-up");
  expect(run).toMatchObject({ status: "partial", usage: { agents: 1 }, packages: [{ status: "blocked" }] });
});

test("000: an escalation moves the same agent to the strong model, without the other model's reasoning", async () => {
  const a = [{ ...read(), reasoning: "weak thoughts" }, blocked, report()];
  const settings = { modelStrong: "openai-compatible/strong" };
  const stack = await startStack(team({ lead: [followUp({ tier: "strong" }), answer()], a }), { settings });
  const run = await stack.run({ task, workspace, plan: plan([explorer("a")]) });
  expect(run).toMatchObject({ status: "completed", usage: { agents: 1 } });
  expect(requestsOf(stack, "a").map(({ model }) => model)).toEqual(["scripted", "scripted", "strong"]);
  expect(JSON.stringify(requestsOf(stack, "a")[2].body)).not.toContain("weak thoughts");
  expect(await stack.events(run, "package.escalated")).toMatchObject([{ data: { model: "openai-compatible/strong" } }]);
});

test("000: a takeover is a pass on the lead's model, and takes no seat", async () => {
  const a = ({ model, turn }) => (model === "boss" ? [read(), report()][turn - 1] : blocked);
  const settings = { modelLead: "openai-compatible/boss" };
  const stack = await startStack(team({ lead: [followUp({ byLead: true }), answer()], a }), { settings });
  const run = await stack.run({ task, workspace, plan: plan([explorer("a"), explorer("b", { dependsOn: ["a"] })]) });
  expect(run).toMatchObject({
    status: "completed",
    usage: { agents: 2 },
    packages: [{ byLead: true }, { status: "accepted" }],
  });
  expect(requestsOf(stack, "a")[1].text).toContain("Look in b.txt");
});

test("000: with no agents, all work is done in passes, one at a time", async () => {
  const stack = await startStack(team({ worker: [{ ...read(), delayMs: 30 }, report()] }));
  const run = await stack.run({ task, workspace, plan: three, caps: { agents: 0 } });
  expect(run).toMatchObject({ status: "completed", usage: { agents: 0 }, result: { verdict: "pass" } });
  expect(stack.model.mostInFlight).toBe(1);
});

test("000: a new plan keeps accepted work, and cancels what it no longer needs", async () => {
  const stuck = gate();
  const next = plan([explorer("done"), explorer("fresh", { dependsOn: ["done"] })]);
  const script = team({ lead: [call("submit_plan", next), answer()], stale: never, stuck: [stuck.before(blocked)] });
  const stack = await startStack(script);
  const first = plan([explorer("done"), explorer("stale"), explorer("stuck")]);
  const started = await stack.submit({ task, workspace, plan: first, caps: { agents: 5 } });
  await stack.reached(started, "package.accepted");
  await expect.poll(() => requestsOf(stack, "stale")).toHaveLength(1);
  stuck.open();

  const run = await stack.settled(started);
  await requestsOf(stack, "stale")[0].closed;
  expect(statuses(run)).toEqual({ done: "accepted", stale: "cancelled", stuck: "blocked", fresh: "accepted" });
  expect(run).toMatchObject({ status: "completed", result: { gaps: [expect.stringContaining("planned without it")] } });
  expect(requestsOf(stack, "done")).toHaveLength(2);
});

test("the lead sees a checkpoint before its dependents start", async () => {
  const stack = await startStack(team({ lead: [call("wait"), answer()] }));
  const packages = [explorer("a", { checkpoint: true }), explorer("b", { dependsOn: ["a"] })];
  expect((await stack.run({ task, workspace, plan: plan(packages) })).status).toBe("completed");
  expect(stack.model.requests.map(({ role }) => role).join(" ")).toBe("worker worker lead worker worker lead");
});

test("000: an answer is not taken while work is under way", async () => {
  const slow = gate();
  const stack = await startStack(team({ a: [blocked], slow: [slow.before(read()), report({ result: "Late news." })] }));
  const started = await stack.submit({ task, workspace, plan: plan([explorer("a"), explorer("slow")]) });
  await expect.poll(() => requestsOf(stack, "lead")).toHaveLength(1);
  slow.open();
  expect(statuses(await stack.settled(started))).toEqual({ a: "blocked", slow: "accepted" });
  expect(requestsOf(stack, "lead").at(-1).lastText).toContain("Late news.");
});

test("a question holds the run until a person replies, and the wait does not use its time", async () => {
  const stack = await startStack(team({ lead: [call("ask_user", { question: "Which limit?" }), answer()] }));
  const run = await stack.run({ task, caps: { seconds: 2 }, policy: { verification: "V2" } });
  expect(run).toMatchObject({ status: "waiting", waiting: { reason: "question", message: "Which limit?" } });
  await new Promise((resolve) => setTimeout(resolve, 2300));
  await stack.reply(run, "The first");
  expect((await stack.settled(run)).status).toBe("completed");
  expect(requestsOf(stack, "lead")[1].lastText).toContain("The first");
  expect(requestsOf(stack, "verifier")[0].text).toContain("The first");
});

test("a person can steer a live run to an early answer", async () => {
  const stack = await startStack(team({ worker: never }));
  const run = await stack.submit({ task, workspace, plan: plan([explorer("a")]) });
  await stack.reply(run, "Stop and answer now");
  expect(await stack.settled(run)).toMatchObject({ status: "partial", packages: [{ status: "cancelled" }] });
});

test("a long task reaches the lead whole, and a worker as a file that it can read", async () => {
  const long = `${"Background. ".repeat(1000)}\nThe last line.`;
  const stack = await startStack(team({ worker: [call("read_file", { path: "@task", offset: 2 }), report()] }));
  await stack.run({ task: long, plan: plan([{ id: "a", role: "specialist", objective: "Judge it" }]) });
  expect(requestsOf(stack, "lead")[0].text).toContain(long);
  expect(requestsOf(stack, "worker").map(({ text }) => text.includes("The last line."))).toEqual([false, true]);
});

test("a run's recording plays back with no model", async () => {
  const stack = await startStack(
    team({ lead: [call("submit_plan", three), answer({ citations: [limit] })], worker: readsTwice }),
  );
  const original = await stack.run({ task, workspace });
  const file = `${await mkdtemp(`${tmpdir()}/tutti-recording-`)}/recording.json`;
  await writeFile(file, JSON.stringify((await stack.http("GET", `/v1/runs/${original.id}/recording`)).body));

  const replay = await startStack(never, { settings: { model: `replay/${file}` } });
  expect(await replay.run({ task, workspace })).toMatchObject({
    status: "completed",
    result: { citations: original.result.citations },
  });
  const diverged = await replay.run({
    task,
    workspace,
    plan: plan([explorer("other")]),
    policy: { verification: "V1" },
  });
  expect(diverged.packages[0].detail).toMatch(/explorer:other/);
});
