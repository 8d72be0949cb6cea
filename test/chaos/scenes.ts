import { audit, diligent, manyFiles } from "../support/audit.ts";
import { call } from "../support/scripted-model.ts";
import { answer, explorer, plan, read, report, verdict } from "../support/team.ts";

export const REPLY = "The blue one.";
/** Dollars for a million tokens. */
export const PRICE = { input: 1, output: 2 };

/** About 2 KB that no other run has, so that no cache helps. */
const textOf = (run) => `The limit is 41.\n${`A line of run ${run}.\n`.repeat(100)}`;
const files = (run) => ({ files: { "a.txt": textOf(run), "b.txt": textOf(-run) } });

const quoted = { evidence: [{ claim: "There is a limit", source: "a.txt:1", quote: "The limit is 41." }] };
const reader = [read(), read("b.txt"), report(quoted)];
/** It never hands in, and no two of its calls are alike. */
const tireless = ({ turn }) => call("read_file", { path: "a.txt", limit: 50 + turn });
const pair = plan([explorer("p1"), explorer("p2")]);

/** The command leaves its mark in the builder's own file and, outside the sandbox, in a pipe that the driver reads. */
const marking = ({ part, serial, marks }) =>
  call("run_command", { command: `echo ${serial} | tee -a ${part}.txt > ${marks} && sleep 0.2` });
const fixing = ({ part }) => call("edit_file", { path: `${part}.txt`, old: "broken", new: "fixed" });
const builder = (id) => ({ id, role: "builder", objective: `Objective <${id}>`, writes: [`${id}.txt`] });

const capped = (caps) => ({
  request: (run) => ({ workspace: files(run), plan: pair, caps }),
  worker: [tireless],
  status: "partial",
});

/**
 * What a run asks for, what its agents reply turn by turn, and how it must end. An agent's last reply repeats, and a lead
 * with none answers.
 */
export const SCENES = {
  answer: { request: (run) => ({ workspace: files(run) }), status: "completed" },
  team: {
    request: (run) => ({ workspace: files(run), policy: { verification: "V2" }, caps: { concurrency: 2 } }),
    lead: [call("submit_plan", plan(["p1", "p2", "p3"].map((id) => explorer(id)))), answer()],
    worker: reader,
    status: "completed",
  },
  builders: {
    request: (run) => ({
      workspace: { files: { "left.txt": `broken\nrun ${run}\n`, "right.txt": `broken\nrun ${run}\n` } },
      plan: plan([builder("left"), builder("right")]),
      checks: ["sleep 0.2 && grep -q fixed left.txt && grep -q fixed right.txt"],
      policy: { verification: "V2" },
    }),
    worker: [fixing, marking, report()],
    status: "completed",
    patched: ["left.txt", "right.txt"],
  },
  batches: {
    request: (run) => ({ workspace: manyFiles(60, files(run).files), plan: plan([audit()]) }),
    worker: [diligent],
    status: "completed",
  },
  largeFile: {
    request: (run) => ({ workspace: { files: { "a.txt": textOf(run).repeat(1500) } }, plan: plan([explorer("p1")]) }),
    worker: [call("read_file", { path: "a.txt", limit: 5 }), report(quoted)],
    status: "completed",
  },
  question: {
    request: () => ({}),
    lead: [call("ask_user", { question: "Which one?" }), answer()],
    status: "completed",
  },
  cancel: {
    request: (run) => ({ workspace: files(run), plan: pair }),
    // Whenever the cancel gets through, the run has not ended.
    lead: [call("ask_user", { question: "Shall I go on?" })],
    worker: reader,
    status: "cancelled",
  },
  callCap: capped({ modelCalls: 12 }),
  tokenCap: capped({ tokens: 40_000 }),
  dollarCap: capped({ usd: 0.05 }),
};

/** Runs in the proportions of `shares`, which start with one of each. */
export function planRuns(dice, count, shares, tenants) {
  const scenes = Object.keys(shares);
  const deck = scenes.flatMap((scene) => Array(shares[scene]).fill(scene));
  return Array.from({ length: count }, (_, place) => ({
    number: place + 1,
    scene: scenes[place] ?? dice.pick(deck),
    tenant: dice.pick(tenants),
    stream: dice.pick(["websocket", "server-sent"]),
    /** The reader hangs up after this event, and comes back through another conductor. */
    hangsUpAt: 1 + dice.below(30),
    cancelsAt: 1 + dice.below(12),
  }));
}

export const requestOf = ({ number, scene }) => ({
  task: `Play <${scene} ${number}>`,
  ...SCENES[scene].request(number),
});

export function sceneIn({ text }) {
  const [, scene, number] = /Play <(\w+) (\d+)>/.exec(text);
  return { scene, run: Number(number) };
}

/** It depends on the conversation alone, so a call that is made again gets the same reply. */
export function replyTo(request) {
  const replies = { lead: [answer()], verifier: [verdict()], ...SCENES[request.scene] }[request.role];
  // As a real model would, it runs a command again that was cut off.
  const cutOff = request.text.split("Outcome unknown:").length - 1;
  const reply = replies[request.turn - 1 - cutOff] ?? replies.at(-1);
  return typeof reply === "function" ? reply(request) : reply;
}
