import assert from "node:assert/strict";
import { BUILT_IN_PRESETS, InputError } from "@tutti/contract";
import { documentsOf, outcomeKey } from "@tutti/shared/protocol";
import { expect, test } from "vitest";
import { changedPieces, stateFrom } from "../actor/pieces.ts";
import { carriedDocuments } from "./continuing.ts";
import { nextAlarm } from "./limits/clock.ts";
import { resolvePolicy } from "./policy.ts";
import { start } from "./start.ts";
import { step } from "./step.ts";
import { randomOutcome, randomPlan } from "./testing/agents.ts";
import { dice } from "./testing/dice.ts";

const RUNS = 3000;
const TURNS = 25;

/** Everything around the rules. It judges them by their events and effects, not by the state that they keep. */
class World {
  now = 0;
  events = [];
  /** The assignment that each agent is working on, until its outcome has been taken or it is stopped. */
  open = new Map();
  unanswered = [];
  mail = [];
  documents = new Map();
  pieces = {};
  accepted = new Set();
  plan = [];
  childPlans = new Map();
  seats = new Set();
  heard = new Set();
  tier = "V0";

  /** For each file that a sweep listed, whether a report that had read it was handed in. */
  swept = new Map();
  constructor(seed, earlier) {
    const die = dice(seed);
    const caps = { agents: die.pick([0, 1, 3, 4, 8, 12]), concurrency: die.pick([0, 1, 2, 3, 5]), seconds: 1000 };
    if (die.chance(20)) caps.fanout = die.below(4);
    if (die.chance(20)) caps.depth = die.below(4);
    const policy = {
      preset: die.pick(BUILT_IN_PRESETS),
      verification: die.chance(30) ? die.pick(["V0", "V1", "V2", "V3"]) : undefined,
      followUps: die.below(3),
      approvePlan: die.chance(15),
    };
    // An operator's own preset mixes the fields in ways that no built-in one does.
    if (die.chance(30))
      Object.assign(policy, {
        unitReviews: die.chance(70),
        planner: die.pick(["lead", "lead", "routed", "architect"]),
        schedule: die.pick(["ready", "groups"]),
        overflow: die.chance(50),
        whenStuck: die.pick(["take-over", "ask", "report"]),
      });
    Object.assign(this, { die, ...resolvePolicy({ caps, policy }) });
    this.userChecks = die.chance(30) ? ["test"] : [];
    const models = { lead: "m/lead", fast: "m/fast", strong: "m/strong", verifier: "m/verifier" };
    const newRun = {
      id: "run",
      stack: "main",
      room: 1000,
      roles: [],
      warnings: [],
      hasPeer: die.chance(50),
      confidentialModels: models,
      charter: { task: "task", snapshot: "files" },
      checks: this.userChecks,
      models,
      policy: this.policy,
      caps: this.caps,
    };
    if (earlier) this.continueFrom(earlier, newRun);
    try {
      this.take(start({ ...newRun, plan: die.chance(30) ? randomPlan(die) : undefined }, 0));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.take(start(newRun, 0));
    }
  }

  continueFrom(earlier, newRun) {
    const resumes = this.die.chance(60);
    newRun.earlier = { state: earlier.state, resumes };
    for (const key of carriedDocuments(earlier.state)) this.documents.set(key, earlier.documents.get(key));
    const { packages } = earlier.state;
    this.accepted = new Set(packages.filter(({ status }) => status === "accepted").map(({ id }) => id));
    this.carried = new Set(this.accepted);
    this.swept = earlier.swept;
    this.userChecks = [...new Set([...this.userChecks, ...earlier.userChecks])];
  }

  play() {
    const { die } = this;
    for (let moves = 0; !this.state.end; moves++) {
      assert.ok(moves < 5000, "the run does not end");
      assert.ok(this.open.size > 0 || this.state.waiting, "the run hangs: nobody is at work");
      this.now += die.chance(1) ? die.below(600_000) : die.below(1000);
      if (this.state.waiting?.approval && die.chance(30)) {
        const reason = die.pick([undefined, "reason"]);
        this.mail.push({ type: "approval", id: this.state.waiting.approval, approved: die.chance(80), reason });
      } else if (this.state.waiting ? die.chance(10) : die.below(200) === 0) {
        this.mail.push({ type: "message", id: `m${moves}`, text: "text" });
      } else if (die.below(500) === 0) this.deliver({ type: "cancel" });
      else if (this.now >= nextAlarm(this.state, this.now) || die.chance(3)) this.deliver({ type: "tick" });
      else if (this.unanswered.length > 0 && die.chance(50)) this.finishSomeWork();
      else if (this.mail.length > 0) {
        // Any message may be next, and one in three stays to come again.
        const place = die.below(this.mail.length);
        this.deliver(die.chance(33) ? this.mail[place] : this.mail.splice(place, 1)[0]);
      }
    }
    while (this.unanswered.length > 0) this.finishSomeWork();
    for (const late of [...this.mail, { type: "cancel" }, { type: "tick" }])
      assert.equal(step(this.state, late, this.now), undefined);
    this.checkTheEnd();
  }

  /** Agents that were stopped finish too, as a frozen process does when it wakes. */
  finishSomeWork() {
    const [assignment] = this.unanswered.splice(this.die.below(this.unanswered.length), 1);
    const { agent, number } = assignment;
    const outcome =
      number > TURNS
        ? { kind: "stopped", reason: "turns", detail: "" }
        : randomOutcome(this.die, assignment, { mayNest: this.caps.depth > 1 });
    assert.ok(!this.documents.has(outcomeKey(agent, number)), "no assignment has an outcome before it is done");
    this.documents.set(outcomeKey(agent, number), outcome);
    if (outcome.coverage?.unread.length === 0) outcome.read = assignment.package.mustRead;
    this.mail.push({ type: "outcome", agent, assignment: number, outcome });
  }

  deliver(message) {
    const transition = step(this.state, message, this.now);
    if (message.type === "outcome") {
      const isCurrent = this.open.get(message.agent)?.number === message.assignment;
      assert.equal(transition !== undefined, isCurrent, "an outcome counts once, and only if it is still wanted");
      if (isCurrent) this.open.delete(message.agent);
      if (isCurrent) this.noteReading(message.outcome);
      if (isCurrent) this.heard.add(message.outcome.calls);
      if (isCurrent && message.outcome.kind === "checks") this.checksStarted = true;
      if (isCurrent && message.outcome.kind === "answer") this.lastAnswer = message.outcome;
    }
    if (message.id?.startsWith("plan-") && transition) this.approved = message.approved;
    if (transition) this.take(transition);
  }

  noteReading({ batches = [], unreadable = [], read = [] }) {
    for (const path of [...batches.flatMap(({ items }) => items), ...unreadable])
      this.swept.set(path, this.swept.get(path) ?? false);
    for (const path of read) this.swept.set(path, true);
  }

  take({ state, events, effects }) {
    // Frozen and stored, so that a step that changes its input, or state that does not survive storage, is found out.
    Object.assign(this.pieces, changedPieces(state, this.state));
    this.state = deepFreeze(stateFrom(this.pieces));
    assert.equal(JSON.stringify(this.state.packages), JSON.stringify(state.packages));

    for (const [key, document] of Object.entries(effects.documents)) this.documents.set(key, document);
    for (const event of events) this.checkEvent(event);
    for (const agent of effects.stop) assert.ok(this.open.delete(agent), "only an agent at work is stopped");
    for (const assignment of effects.assign) this.checkAssignment(assignment);
  }

  checkEvent(event) {
    const { type, data } = event;
    assert.notEqual(this.events.at(-1)?.type, "run.finished", "nothing follows the end");
    this.events.push(event);
    if (type === "plan.accepted") this.tier = data.tier;
    if (type === "plan.accepted" && data.parent) this.childPlans.set(data.parent, data.packages);
    else if (type === "plan.accepted") {
      assert.ok(this.approved || !this.policy.approvePlan, "no plan starts without its approval");
      Object.assign(this, { plan: data.packages, approved: false });
    }
    if (type === "package.accepted") this.accepted.add(data.package);
    if (type === "package.followed_up" || type === "package.stuck") this.accepted.delete(data.package);
    if (type === "package.started") {
      const planned = [this.plan, ...this.childPlans.values()].flat();
      const inputs = planned.find(({ id }) => id === data.package)?.dependsOn ?? [];
      assert.ok(data.package.split("/").length <= Math.max(1, this.caps.depth), "caps.depth holds");
      assert.deepEqual(
        inputs.filter((id) => !this.accepted.has(id)),
        [],
        "no package starts before its inputs",
      );
      this.accepted.delete(data.package);
    }
  }

  checkAssignment(assignment) {
    const { agent, role, base, notes = [] } = assignment;
    const { agents, concurrency } = this.caps;
    assert.ok(!this.open.has(agent), "an agent has one assignment at a time");
    this.open.set(agent, assignment);
    this.unanswered.push(assignment);

    assert.ok(
      role === "checks" || this.checksStarted || this.userChecks.length === 0,
      "nothing is spent before the checks can start",
    );
    if (assignment.task === "merge") this.lastMerged = base;
    for (const { outcome } of base)
      assert.ok(!this.documents.get(outcome).unbacked?.length, "no challenged edit is built on");
    for (const key of notes.flatMap(documentsOf)) assert.ok(this.documents.has(key), `the document ${key} exists`);
    const decided = notes.flatMap((note) => note.decisions ?? []).map(({ approval }) => approval);
    const { calls = [] } = this.documents.get(outcomeKey(agent, assignment.number - 1)) ?? {};
    if (calls.length > 0 && this.heard.has(calls))
      assert.deepEqual(
        decided,
        calls.map(({ approval }) => approval),
        "an agent goes on only with a decision on each call",
      );
    const isDigest = notes.some((note) => note.role === "digest");
    for (const input of isDigest
      ? []
      : notes
          .flatMap((note) => note.inputs ?? [])
          .filter(({ remark, package: id }) => !remark && !id.includes("digest"))) {
      const { report, unbacked } = this.documents.get(input.outcome);
      assert.ok(report.status === "complete" && unbacked.length === 0, "only an accepted report reaches a dependent");
    }
    if (role !== "lead" && role !== "checks" && !/^(pass|peer)/.test(agent))
      this.seats.add(agent.includes("#") ? this.seatOfPart(agent) : agent);
    assert.ok(this.seats.size <= (concurrency === 0 ? 0 : agents), "caps.agents holds");
    const atWork = [...this.open.values()].filter((open) => open.package || open.role === "verifier");
    assert.ok(atWork.length <= Math.max(1, concurrency), "caps.concurrency holds");
    assert.ok(atWork.filter((open) => open.agent.startsWith("pass")).length <= 1, "passes are serial");
  }

  /** A sweep has as many seats as it has had parts at work at once. */
  seatOfPart(agent) {
    const sweepOf = (id) => /:(.*?)\+*#/.exec(id)?.[1];
    const atWork = [...this.open.keys()].filter((id) => !id.startsWith("pass") && sweepOf(id) === sweepOf(agent));
    return `${sweepOf(agent)} ${atWork.length}`;
  }

  checkTheFiles() {
    const builders = this.plan.filter(({ id, role }) => role === "builder" && !this.isSweep(id));
    const merged = new Set(this.lastMerged?.map(({ name }) => name));
    assert.ok(
      builders.every(({ id }) => merged.has(id)),
      "every builder's edits were merged",
    );
    const isBuilt = ({ type, data }) => type === "package.accepted" && builders.some(({ id }) => id === data.package);
    // A cleanup that breaks a check is dropped, and the files stand as they were checked before it.
    const dropped = this.events.some(({ data }) => data.role === "cleanup") && !this.accepted.has("cleanup");
    const cleanup = this.events.findIndex(({ data }) => data.role === "cleanup");
    const counted = dropped ? this.events.slice(0, cleanup) : this.events;
    const since = counted.slice(counted.findLastIndex(isBuilt) + 1);
    assert.ok(
      builders.length === 0 || since.some(({ type }) => type === "changes.merged"),
      "the last edits were merged",
    );
    const results = since.filter(({ type }) => type === "check.finished").map(({ data }) => data);
    for (const check of this.userChecks)
      assert.ok(results.findLast(({ command }) => command === check)?.passed, "the user's check passed last");
    const isUnchecked = builders.length > 0 && !results.some(({ passed, tree }) => passed && tree === "merged");
    if (isUnchecked && this.policy.reviewFor.includes("unchecked-change")) this.tier = "V2";
  }

  isSweep = (id) => this.state.packages.some((pkg) => pkg.id === id && pkg.sweep);

  checkTheEnd() {
    const count = (type) => this.events.filter((event) => event.type === type).length;
    assert.equal(count("run.finished"), 1);
    assert.equal(this.open.size, 0, "nobody is left at work");
    assert.ok(count("repair.started") <= this.policy.repairs);
    if (this.state.end.status !== "completed") return;

    assert.ok(
      this.plan.every(({ id }) => this.accepted.has(id)),
      "completed means that all of the plan was accepted",
    );
    assert.ok(this.lastAnswer.unbacked.length === 0 && this.lastAnswer.answer.status !== "partial");
    assert.ok([...this.swept.values()].every(Boolean), "completed means that every swept file was read");
    this.checkTheFiles();
    if ((this.policy.verification ?? this.tier) < "V2") return;
    const verdictsIn = (events, subject) =>
      events.filter(({ type, data }) => type === "verdict.returned" && data.of === subject).map(({ data }) => data);
    const drafted = this.events.findLastIndex(({ type }) => type === "answer.drafted");
    const ofAnswer = verdictsIn(this.events.slice(drafted), "answer");
    if (ofAnswer.length === 0 && this.policy.unitReviews) {
      const ofUnits = verdictsIn(this.events, "unit");
      assert.ok(ofUnits.length > 0, "something was reviewed");
      for (const { id } of this.plan.filter(({ role }) => role === "builder"))
        assert.equal(ofUnits.findLast((each) => each.package === id)?.verdict, "pass", "each unit passed its review");
      return;
    }
    const passed = ofAnswer.filter(({ verdict }) => verdict === "pass").map(({ lens }) => lens);
    const panels = [this.policy.reviewV2, this.policy.reviewV3].map((stages) => stages.flat().sort().join());
    assert.ok(panels.includes(passed.sort().join()), "what is handed over is what the whole panel passed");
  }
}

const landmarks = ({ type, data }) => [type, data.lens, data.of, data.role, data.to, data.parent && "child-plan"];

function deepFreeze(value) {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}

test(`${RUNS} random runs, with messages repeated, late and reordered, each end once and within the rules`, () => {
  const seen = new Map();
  for (let seed = 1; seed <= RUNS; seed++) {
    let world = new World(seed);
    try {
      world.play();
      if (seed % 4 === 0) {
        world = new World(RUNS + seed, world);
        world.play();
      }
    } catch (error) {
      throw new Error(
        `Seed ${seed}: ${error.message}\n${world.events.map((event) => JSON.stringify(event)).join("\n")}`,
        { cause: error },
      );
    }
    for (const name of new Set([world.state.end.status, ...world.events.flatMap(landmarks)]))
      seen.set(name, (seen.get(name) ?? 0) + 1);
  }
  // A simulation that never reaches a rule proves nothing about it.
  const reached =
    `completed partial failed cancelled plan.rejected package.challenged package.escalated package.cancelled
    answer.challenged verdict.challenged repair.started run.waiting run.closing lead.refused changes.merged changes.conflicted check.finished
 peer pass plan.proposed design unit reflector security cleanup child-plan package.split digest call.decided`.split(
      /\s+/,
    );
  expect(reached.filter((name) => (seen.get(name) ?? 0) < 5)).toEqual([]);
}, 600_000);
