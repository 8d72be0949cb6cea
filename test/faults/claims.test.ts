import { expect, test } from "vitest";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";
import { answer, explorer, read, report, requestsOf, statuses, team, verdict, workspace } from "../support/team.ts";
import { dataOf, job, reviewed, solo, task } from "./scenes.ts";

const checks = [{ command: "npm test", passed: true }];
const honest = { claim: "The limit is 41", source: "a.txt:1", quote: "The limit is 41." };
const misquoted = { claim: "The limit is 42", source: "a.txt:1", quote: "The limit is 42." };
const unread = { claim: "Retries back off", source: "b.txt", quote: "Retries back off twice." };

test("B26 a report of changes and checks that never happened is rejected, claim by claim", async () => {
  const stack = await startStack(team({ a: [report({ changes: ["src/a.ts"], checks })] }));
  const run = await stack.run(solo());
  expect(run).toMatchObject({
    status: "partial",
    packages: [{ status: "failed", reason: "unbacked" }],
    result: { changes: [], checks: [] },
  });
  expect(requestsOf(stack, "a")).toHaveLength(2);
  for (const claim of ["npm test", "src/a.ts", "nothing was read"]) {
    expect(requestsOf(stack, "a")[1].lastText).toContain(claim);
  }
});

test("B26 a verdict that rests on a check that was never run is no pass", async () => {
  const stack = await startStack(team({ verifier: [verdict({ checks })] }));
  const run = await stack.run({ task, workspace, policy: reviewed });
  expect(run).toMatchObject({ status: "partial", result: { checks: [], gaps: [expect.stringContaining("npm test")] } });
  expect(run.result.verdict).toBeUndefined();
  expect(requestsOf(stack, "verifier")[1].lastText).toContain("npm test");
});

test("B29 a changed quote and an unread source are named, and never reach a dependent", async () => {
  const lying = report({ result: "It is surely 42.", evidence: [honest, misquoted, unread] });
  const stack = await startStack(team({ a: [read(), lying] }));
  const run = await stack.run(job([explorer("a"), explorer("b", { dependsOn: ["a"] })]));
  const [{ claims }] = await dataOf(stack, run, "package.challenged");
  expect(claims.map(({ claim }) => claim)).toEqual([misquoted.claim, unread.claim]);
  expect([run.status, statuses(run)]).toEqual(["partial", { a: "failed", b: "cancelled" }]);
  expect(requestsOf(stack, "b")).toEqual([]);
  expect(requestsOf(stack, "lead")[0].text).not.toContain("surely 42");
});

test("B29 a report that is put right after its challenge is accepted", async () => {
  const a = [read(), report({ evidence: [misquoted] }), report({ evidence: [honest] })];
  const stack = await startStack(team({ a }));
  expect((await stack.run(solo())).status).toBe("completed");
  expect(requestsOf(stack, "lead")[0].text).not.toContain("is 42");
});

test("B29 a file's name in a listing, or a refused read, is not its content", async () => {
  const a = [call("list_files"), read("b.txt"), report({ evidence: [{ ...unread, quote: undefined }] })];
  const stack = await startStack(team({ a }));
  const run = await stack.run(job([explorer("a", { excludes: ["b.txt"] }), explorer("c")]));
  expect(statuses(run)).toEqual({ a: "failed", c: "accepted" });

  stack.model.setScript(team({ a: a.toSpliced(1, 1) }));
  expect(statuses(await stack.run(solo()))).toEqual({ a: "failed" });
});

test("B29 a scout cannot cite a page that it never fetched", async () => {
  const evidence = [{ claim: "It is 42", source: "https://example.invalid/b", quote: "42" }];
  const stack = await startStack(team({ a: [report({ evidence })] }));
  const run = await stack.run(job([explorer("a", { role: "scout" })]));
  expect(run.packages).toMatchObject([{ status: "failed", reason: "unbacked" }]);
});

test("B29 a source that the answer adds by itself gets the same check", async () => {
  const script = team({ a: [read(), report({ evidence: [honest] })], lead: [answer({ citations: [honest, unread] })] });
  const stack = await startStack(script);
  const run = await stack.run(solo());
  expect(requestsOf(stack, "lead")[1].lastText).toContain(unread.claim);
  expect(run).toMatchObject({
    status: "partial",
    result: { citations: [{ ...honest, backing: "quote found" }], gaps: [expect.stringContaining(unread.claim)] },
  });
});

test("B29 control: honest quotes pass, with other spacing, an ellipsis, or from a search", async () => {
  const evidence = [{ ...honest, source: "a.txt", quote: "The  limit is 41 ... set once" }, unread];
  const a = [read(), call("search", { pattern: "retries" }), report({ evidence })];
  const stack = await startStack(team({ a, lead: [answer({ citations: evidence })] }));
  expect(await stack.run(solo())).toMatchObject({ status: "completed", usage: { modelCalls: 4 } });
});

test("B29 control: a worker may repeat a reference from its input's report, but not add one", async () => {
  const a = [read(), report({ result: "It is set at a.txt:1." })];
  const b = [report({ result: "See a.txt:1, and a.txt:2." }), report({ result: "See a.txt:1." })];
  const stack = await startStack(team({ a, b }));
  const run = await stack.run(job([explorer("a"), explorer("b", { role: "specialist", dependsOn: ["a"] })]));
  const [{ claims }] = await dataOf(stack, run, "package.challenged");
  expect([run.status, claims.map(({ claim }) => claim)]).toEqual(["completed", ["The reference to a.txt:2"]]);
});
