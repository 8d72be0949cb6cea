import { setTimeout as sleep } from "node:timers/promises";
import { BUILT_IN_PRESETS } from "@tutti/contract";
import { describe, expect, test } from "vitest";
import { call } from "../support/scripted-model.ts";
import { apiAt, startStack } from "../support/stack.ts";
import { answer, explorer, gate, never, plan, read, report, statuses, verdict, workspace } from "../support/team.ts";
import { askedOf, cast, download, inTurn, speakers, submits } from "./cast.ts";

const task = "What is the limit?";
const assessment = {
  complexity: "multi-step",
  risk: "low",
  evidenceNeed: "tool-retrieval",
  decomposability: "not-decomposable",
  dataSensitivity: "internal",
};
const planOf = (id, more) => plan([explorer(id)], { assessment, ...more });
const asks = call("ask_user", { question: "Which limit?" });
const decide = (api, { id, waiting }, body) => api.http("POST", `/v1/runs/${id}/approvals/${waiting.approval}`, body);
const approved = { approved: true };
const rejected = (reason) => ({ approved: false, reason });

describe.each(BUILT_IN_PRESETS)("under %s", (preset) => {
  const author = preset === "campaign" ? "architect" : "lead";
  const planning = (moves, parts) => startStack(cast({ [author]: [...moves, answer()], ...parts }));
  const request = { task, workspace, policy: preset };
  const forApproval = { ...request, policy: { preset, approvePlan: true } };

  test("people: ask_user holds the run until the reply, which reaches whoever asked", async () => {
    const stack = await planning([asks, submits(planOf("a"))]);
    const run = await stack.run(request);
    expect(run).toMatchObject({ status: "waiting", waiting: { reason: "question", message: "Which limit?" } });
    await stack.reply(run, "The upper one");
    expect((await stack.settled(run)).status).toBe("completed");
    expect(askedOf(stack, author)[1].lastText).toContain("The upper one");
  });

  test("people: a message steers a live run to other work", async () => {
    const stack = await startStack(cast({ a: never, lead: [submits(planOf("b")), answer()] }));
    const run = await stack.submit({ ...request, plan: planOf("a") });
    await expect.poll(() => speakers(stack)).toEqual(["a"]);
    await stack.reply(run, "Look at b.txt instead");
    expect((await stack.settled(run)).status).toBe("completed");
    await askedOf(stack, "a")[0].closed;
    expect(askedOf(stack, "lead")[0].text).toContain("Look at b.txt instead");
    expect(askedOf(stack, "b")).toHaveLength(2);
  });

  test("people: no work starts until the plan is approved, and words given with the approval reach it", async () => {
    const stack = await planning([submits(planOf("a"))]);
    const run = await stack.run(forApproval);
    expect(run).toMatchObject({ status: "waiting", waiting: { reason: "approval" } });
    expect(askedOf(stack, "a")).toEqual([]);
    expect((await decide(stack, run, { ...approved, reason: "Go gently" })).status).toBe(200);
    expect((await stack.settled(run)).status).toBe("completed");
    expect(askedOf(stack, "a")[0].text).toContain("Go gently");
  });

  test("people: each rejection goes to whoever planned, and the next plan waits for its own approval", async () => {
    const stack = await planning(["a", "b", "c", "d"].map((id) => submits(planOf(id))));
    const first = await stack.run(forApproval);
    let run = first;
    for (const reason of ["Too broad", "Too narrow", "Too dear"]) {
      await decide(stack, run, rejected(reason));
      run = await stack.settled(run);
      expect(run.waiting?.reason).toBe("approval");
      expect(askedOf(stack, author).at(-1).lastText).toContain(reason);
    }
    expect((await decide(stack, first, approved)).status).toBe(409);
    await decide(stack, run, approved);
    expect((await stack.settled(run)).status).toBe("completed");
    expect(speakers(stack).filter((part) => part.length === 1)).toEqual(["d", "d"]);
  });

  test("people: a plan that waits can be taken out, edited and run", async () => {
    const stack = await planning([submits(planOf("a"))]);
    const draft = await stack.run(forApproval);
    const text = await download(stack, draft, "plan?format=json&view=full");
    await stack.cancel(draft);
    stack.model.setScript(cast());
    const run = await stack.run({ ...request, plan: text.replace("Objective <a>", "Objective <edited>") });
    expect(run.status).toBe("completed");
    expect(askedOf(stack, "edited")).toHaveLength(2);
    expect(askedOf(stack, "a")).toEqual([]);
  });
});

test("people: the first decision stands, and repeating it does no harm", async () => {
  const stack = await startStack(cast());
  const run = await stack.run({ task, workspace, plan: planOf("a"), policy: { approvePlan: true } });
  const answers = [];
  for (const body of [approved, approved, rejected("No")]) answers.push((await decide(stack, run, body)).status);
  expect(answers).toEqual([200, 200, 409]);
  expect((await stack.settled(run)).status).toBe("completed");
  expect(askedOf(stack, "a")).toHaveLength(2);
});

test("people: rejecting one's own plan without a word cancels the run", async () => {
  const stack = await startStack(cast());
  const run = await stack.run({ task, workspace, plan: planOf("a"), policy: { approvePlan: true } });
  expect((await decide(stack, run, rejected())).body.status).toBe("cancelled");
  expect(speakers(stack)).toEqual([]);
});

test.each([
  ["a rejection", (stack, run, words) => decide(stack, run, rejected(words))],
  ["a message", (stack, run, words) => stack.reply(run, words)],
])("people: after %s, the lead is shown the given plan that it is to revise", async (_, send) => {
  const stack = await startStack(cast({ lead: [submits(planOf("b")), answer()] }));
  const first = await stack.run({ task, workspace, plan: planOf("a"), policy: { approvePlan: true } });
  await send(stack, first, "Split it in two");
  const second = await stack.settled(first);
  for (const words of ["Objective <a>", "Split it in two"]) expect(askedOf(stack, "lead")[0].text).toContain(words);
  await decide(stack, second, approved);
  expect(statuses(await stack.settled(first))).toEqual({ b: "accepted" });
});

test("people: a message in place of a decision sends the plan back, and the lead knows that it has not started", async () => {
  const stack = await startStack(cast({ lead: [submits(planOf("a")), submits(planOf("b"))] }));
  const first = await stack.run({ task, workspace, policy: { approvePlan: true } });
  await stack.reply(first, "Why a?");
  expect((await stack.settled(first)).waiting.reason).toBe("approval");
  expect(askedOf(stack, "lead")[1].lastText).toMatch(/Why a\?.*has not started/s);
  expect((await decide(stack, first, approved)).status).toBe(409);
});

test("people: a message during the design's review reaches the architect, whose new design is reviewed", async () => {
  const architect = [submits(planOf("a")), submits(planOf("b"))];
  const stack = await startStack(cast({ architect, skeptic: inTurn(never, verdict()) }));
  const run = await stack.submit({ task, workspace, policy: "campaign" });
  await expect.poll(() => speakers(stack)).toContain("skeptic");
  await stack.reply(run, "Only b.txt matters");
  expect(statuses(await stack.settled(run))).toEqual({ b: "accepted" });
  expect(askedOf(stack, "architect")[1].lastText).toContain("Only b.txt matters");
  expect(askedOf(stack, "skeptic").at(-1).text).toContain("Objective <b>");
});

test("people: a message that comes while the lead plans is heard before that plan is put up for approval", async () => {
  const held = gate();
  const lead = [held.before(submits(planOf("a"))), submits(planOf("b")), answer()];
  const stack = await startStack(cast({ lead }));
  const started = await stack.submit({ task, workspace, policy: { approvePlan: true } });
  await expect.poll(() => speakers(stack)).toEqual(["lead"]);
  await stack.reply(started, "Only b.txt matters");
  held.open();
  const run = await stack.settled(started);
  expect(await download(stack, run, "exports/PLAN.md")).toContain("Objective <b>");
  await decide(stack, run, approved);
  expect(statuses(await stack.settled(run))).toEqual({ b: "accepted" });
});

test("people: work under way comes in during a wait, and nothing new starts", async () => {
  const held = gate();
  const stack = await startStack(cast({ a: [held.before(read()), report()], lead: [asks, call("wait"), answer()] }));
  const run = await stack.submit({ task, workspace, plan: plan([explorer("a"), explorer("b", { dependsOn: ["a"] })]) });
  await stack.reply(run, "Check with me first");
  await stack.reached(run, "run.waiting");
  held.open();
  await stack.reached(run, "package.accepted");
  expect(statuses(await stack.get(run))).toEqual({ a: "accepted", b: "pending" });
  await stack.reply(run, "Go on");
  expect((await stack.settled(run)).status).toBe("completed");
});

test("people: a wait holds no worker, survives a killed conductor and does not count against the deadline", async () => {
  const seconds = 8;
  const moves = [asks, submits(planOf("a")), answer()];
  const lead = (request) => (request.text.includes("Objective <a>") ? answer() : moves[request.turn - 1]);
  const stack = await startStack(cast({ architect: moves, lead }), { processes: ["conductor"] });
  const request = (preset, more) => ({ task, workspace, caps: { seconds }, policy: { preset, ...more } });
  const runs = [];
  for (const preset of BUILT_IN_PRESETS) {
    runs.push(await stack.run(request(preset)));
    runs.push(await stack.run({ ...request(preset, { approvePlan: true }), plan: planOf("a") }));
  }
  expect(runs.map(({ status }) => status)).toEqual(runs.map(() => "waiting"));
  expect(stack.model.inFlight).toBe(0);

  await stack.conductors[0].signal("SIGKILL");
  const [{ url }] = await Promise.all([stack.add("conductor"), sleep(seconds * 1000)]);
  const api = apiAt(url);
  expect(stack.model.requests).toHaveLength(BUILT_IN_PRESETS.length);
  for (const run of runs) {
    expect((await api.get(run)).waiting).toEqual(run.waiting);
    await (run.waiting.approval ? decide(api, run, approved) : api.reply(run, "The upper one"));
    expect((await api.settled(run)).status).toBe("completed");
  }
});
