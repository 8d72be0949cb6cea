import { expect, test } from "vitest";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";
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
} from "../support/team.ts";

const task = "What is the limit?";
const blocked = report({ status: "blocked" });

test.each([
  ["a line past the end of a file", "It is in a.txt:900.", "no such line"],
  ["a file that is not there", "It is in src/ghost.ts:12.", "no such file"],
  ["a file that nobody opened", "It is in b.txt:1.", "never shown"],
])("an answer whose text points to %s is partial, and says so", async (_, text, reason) => {
  const stack = await startStack(
    team({ lead: [read(), answer({ answer: `${text} See example.com:8080 and a.txt:1.` })] }),
  );
  const run = await stack.run({ task, workspace });
  expect(run.status).toBe("partial");
  expect(run.result.answer.split("Do not rely on:\n")[1]).toMatch(new RegExp(`^- [^\n]*${reason}\\)$`));
});

test("the lead cannot make up a source by putting it in a brief", async () => {
  const made = [{ claim: "It is 42", source: "src/ghost.ts:7", quote: "MAX = 42" }];
  const lead = [
    call("submit_plan", plan([explorer("a", { context: "src/ghost.ts has MAX = 42" })])),
    answer({ citations: made }),
  ];
  const stack = await startStack(team({ lead, a: [read(), report({ evidence: made })] }));
  expect(await stack.run({ task, workspace })).toMatchObject({ status: "partial", result: { citations: [] } });
});

test("a reviewer cannot rest a finding on a file that it never opened", async () => {
  const findings = [{ severity: "note", criterion: "Fine", evidence: "I opened src/c.ts:1" }];
  const stack = await startStack(team({ verifier: [verdict({ findings })] }));
  const run = await stack.run({ task, workspace, policy: { verification: "V2" } });
  expect([run.status, run.result.verdict]).toEqual(["partial", undefined]);
});

test("listing files is not reading them, but finding that one is absent is", async () => {
  const stack = await startStack(
    team({ lister: [call("list_files"), report()], seeker: [read("config.yaml"), report()] }),
  );
  const run = await stack.run({ task, workspace, plan: plan([explorer("lister"), explorer("seeker")]) });
  expect(statuses(run)).toEqual({ lister: "failed", seeker: "accepted" });
});

test("a preamble followed by silence is no answer, and an apology does not replace one", async () => {
  const stack = await startStack(team({ lead: [{ content: "Let me look at the files." }, { content: "" }] }));
  expect((await stack.run({ task, workspace })).status).toBe("failed");
  const cites = answer({ citations: [{ claim: "c", source: "https://example.com" }] });
  stack.model.setScript(team({ lead: [cites, { content: "You are right." }, answer({ answer: "Mended." })] }));
  expect((await stack.run({ task })).result.answer).toBe("Mended.");
});

test("a person's message does not let the lead answer past a report that it has not seen", async () => {
  const [working, thinking] = [gate(), gate()];
  const lead = [thinking.before(answer({ answer: "Nothing yet." })), answer({ answer: "Found." })];
  const stack = await startStack(team({ lead, a: [working.before(read()), report()] }));
  const run = await stack.submit({ task, workspace, plan: plan([explorer("a")]) });
  await stack.reply(run, "How is it going?");
  working.open();
  await stack.reached(run, "package.accepted");
  thinking.open();
  expect((await stack.settled(run)).result.answer).toBe("Found.");
});

test("a message that crosses the lead's question is taken as its answer", async () => {
  const thinking = gate();
  const stack = await startStack(team({ lead: [thinking.before(call("ask_user", { question: "Which?" })), answer()] }));
  const run = await stack.submit({ task });
  await stack.reply(run, "The first");
  thinking.open();
  expect((await stack.settled(run)).status).toBe("completed");
});

test("a revised brief reaches a worker that is under way, in the same seat", async () => {
  const stuck = gate();
  const revised = plan([explorer("a", { context: "Look in b.txt" })]);
  const a = ({ text, turn }) => (text.includes("Look in b.txt") ? [read("b.txt"), report()][turn - 1] : never());
  const stack = await startStack(
    team({ lead: [call("submit_plan", revised), answer()], a, b: [stuck.before(blocked)] }),
  );
  const run = await stack.submit({ task, workspace, plan: plan([explorer("a"), explorer("b")]) });
  await expect.poll(() => requestsOf(stack, "a")).toHaveLength(1);
  stuck.open();
  const settled = await stack.settled(run);
  expect(settled).toMatchObject({ packages: [{ id: "a", status: "accepted" }, { id: "b" }], usage: { agents: 2 } });
});

test("accepted work is redone when its input is", async () => {
  const again = plan([explorer("a", { objective: "Objective <a> once more" }), explorer("b", { dependsOn: ["a"] })]);
  const stack = await startStack(team({ lead: [call("submit_plan", again), answer()] }));
  const run = await stack.run({
    task,
    workspace,
    caps: { agents: 5 },
    plan: plan([explorer("a"), explorer("b", { dependsOn: ["a"] })]),
  });
  expect([run.status, requestsOf(stack, "b").length]).toEqual(["completed", 4]);
});

test("work that the lead wanted and was refused keeps the run from completing", async () => {
  const tooWide = call("submit_plan", plan(["b", "c", "d"].map((id) => explorer(id))));
  const stack = await startStack(team({ lead: [tooWide, tooWide, tooWide, answer()] }));
  expect((await stack.run({ task, workspace, plan: plan([explorer("a")]) })).status).toBe("partial");
});

test("B02: output that the budget has no room for is withheld, so that the agent can still hand in", async () => {
  const files = { ...workspace.files, "big.txt": "A long line of text, over and over.\n".repeat(2000) };
  const pages = {
    calls: [1, 501, 1001, 1501].map((offset) => ({ name: "read_file", args: { path: "big.txt", offset } })),
  };
  const cites = [{ claim: "c", source: "big.txt:1" }];
  const stack = await startStack(
    team({ a: [pages, report({ status: "partial", evidence: cites }), report({ status: "partial" })] }),
  );
  const run = await stack.run({
    task,
    workspace: { files },
    caps: { tokens: 80_000 },
    plan: plan([explorer("a"), explorer("b")]),
  });
  expect(requestsOf(stack, "a")[1].lastText).toContain("no room for the output");
  expect(await stack.events(run, "package.challenged")).toHaveLength(1);
  expect(statuses(run)).toEqual({ a: "partial", b: "accepted" });
});

test("B02: what is kept back is always enough for a short answer", async () => {
  const costly = (reply) => ({ ...reply, usage: { input: 2500, output: 500 } });
  const stack = await startStack(team({ worker: ({ turn }) => costly(call("search", { pattern: `x${turn}` })) }));
  const run = await stack.run({
    task,
    workspace,
    caps: { tokens: 10_000 },
    plan: plan([explorer("a"), explorer("b")]),
  });
  expect(run).toMatchObject({ status: "partial", result: { answer: "The answer." } });
  expect(stack.model.totalTokens).toBeLessThanOrEqual(10_000);
});

test("a lead that only ever writes prose, with files that it never looked at, does not complete", async () => {
  const stack = await startStack(() => ({ content: "Do what you will." }));
  expect(await stack.run({ task, workspace })).toMatchObject({
    status: "partial",
    result: { answer: "Do what you will." },
  });
});
