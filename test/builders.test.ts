import { existsSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { join } from "node:path";
import { Run } from "@tutti/contract";
import { expect, test } from "vitest";
import {
  builder,
  CHECK,
  changed,
  edit,
  fix,
  job,
  patched,
  project,
  sh,
  solo,
  together,
  write,
} from "./support/builders.ts";
import { call } from "./support/scripted-model.ts";
import { startStack } from "./support/stack.ts";
import { answer, explorer, gate, plan, read, report, requestsOf, team } from "./support/team.ts";

const followUp = (more) => call("follow_up", { package: "a", message: "Go on", ...more });
const textIn = (folder, path) => readFileSync(join(folder, path), "utf8");

test("red tests end in a patch that the service has verified", async () => {
  const lead = [
    call("submit_plan", plan([builder("a", ["src"])])),
    answer({
      citations: [
        { claim: "c", source: "src/add.js:1", quote: "a + b" },
        { claim: "c", source: "src/add.js:1", quote: "a - b" },
      ],
    }),
  ];
  const stack = await startStack(
    team({ lead, a: [fix, sh(CHECK), report({ checks: [{ command: CHECK, passed: true }] })] }),
    { processes: true },
  );
  const run = Run.parse(await stack.run({ task: "Fix the tests", workspace: project, checks: [CHECK] }));

  expect(run).toMatchObject({ status: "completed", usage: { modelCalls: 5, agents: 1 } });
  expect(run.result.checks).toEqual([{ command: CHECK, before: false, passed: true, required: true }]);
  expect(run.result.changes).toEqual([{ path: "src/add.js", status: "modified", added: 1, removed: 1 }]);
  expect(textIn(await patched(stack, run), "src/add.js")).toContain("a + b");
  expect(run.result.citations.map(({ source }) => source)).toEqual(["src/add.js:1", "src/add.js:1, before the change"]);
  const [planning, answering] = requestsOf(stack, "lead");
  expect(planning.text).toContain("AssertionError");
  expect(answering.lastText).toContain("+export const add = (a, b) => a + b;");
});

test("000: a change with no check gets a review, which sees the diff and the merged files", async () => {
  const verifier = [sh("cat src/add.js"), call("submit_verdict", { verdict: "pass" })];
  const stack = await startStack(team({ a: [fix, report({ result: "Trust me." })], verifier }));
  const run = await stack.run(solo({ checks: undefined }));
  expect(run.result).toMatchObject({
    verdict: "pass",
    verification: { tier: "V2", notChecked: expect.arrayContaining(["No check was run on the changes."]) },
  });
  const [first, second] = requestsOf(stack, "verifier");
  expect(first.text).toContain("-export const add = (a, b) => a - b;");
  expect(first.text).not.toContain("Trust me");
  expect(second.lastText).toContain("a + b");
});

test("a check that cannot start is reported before any money is spent", async () => {
  const stack = await startStack(team());
  for (const checks of [["sleep 30", "no-such-runner --all"], ["cd src && no-such-runner"]]) {
    const run = await stack.run(solo({ checks }));
    expect(run).toMatchObject({
      status: "failed",
      error: { code: "check_cannot_start", message: expect.stringMatching(/no-such-runner.*not found/s) },
    });
  }
  expect(await stack.run(solo({ checks: undefined, setup: "echo no registry; false" }))).toMatchObject({
    error: { message: expect.stringContaining("no registry") },
  });
  expect(stack.model.requests).toEqual([]);
});

test("the lead does not wait for a slow baseline to plan, but does to answer", async () => {
  const stack = await startStack(team());
  const started = await stack.submit({ task: "Look", workspace: project, checks: ["sleep 13; echo slow but sure"] });
  const run = await stack.settled(started);
  expect(requestsOf(stack, "lead").map(({ text }) => text.includes("passes on the untouched"))).toEqual([false, true]);
  expect(run).toMatchObject({ status: "completed", result: { checks: [{ passed: true }], changes: [] } });
  expect((await stack.http("GET", `/v1/runs/${run.id}/patch`)).body.code).toBe("no_patch");
});

test("a failing check goes back to the only builder, with no call of the lead's", async () => {
  const stack = await startStack(
    team({ a: [edit("src/add.js", "a - b", "a * b"), report(), edit("src/add.js", "a * b", "a + b"), report()] }),
  );
  const run = await stack.run(solo());
  expect(run).toMatchObject({ status: "completed", usage: { agents: 1 } });
  expect(requestsOf(stack, "a")[2].lastText).toContain("AssertionError");
  expect(requestsOf(stack, "lead")).toHaveLength(1);
});

test("after two repairs the run is partial, and no more work can start", async () => {
  const stack = await startStack(team({ lead: [followUp(), answer()], a: [write("src/new.js", "1"), report()] }));
  const run = await stack.run(solo());
  expect(run).toMatchObject({
    status: "partial",
    result: { checks: [{ passed: false, output: expect.stringContaining("AssertionError") }] },
  });
  expect(requestsOf(stack, "a")).toHaveLength(4);
  expect(changed(run)).toEqual(["src/new.js"]);
});

test("with several builders a failure goes to the lead, and the one it sends back sees the others' work", async () => {
  const a = [write("src/a.js", "1"), report(), together(read("src/name.js"), fix), report()];
  const stack = await startStack(
    team({ lead: [followUp(), answer()], a, b: [edit("src/name.js", "old", "new"), report()] }),
  );
  const run = await stack.run(job([builder("a", ["src/a.js", "src/add.js"]), builder("b", ["src/name.js"])]));
  expect(requestsOf(stack, "lead")[0].text).toContain("fails on the merged changes");
  expect(requestsOf(stack, "a")[3].lastText).toContain('"new"');
  expect([run.status, changed(run)]).toEqual(["completed", ["src/a.js", "src/add.js", "src/name.js"]]);
});

test("a check of the lead's that was failing before binds only if the task is to fix it", async () => {
  const planned = (more) =>
    team({
      lead: [call("submit_plan", plan([builder("a")], { checks: [CHECK], ...more })), answer()],
      a: [write("src/new.js", "1"), report()],
    });
  const stack = await startStack(planned());
  const request = { task: "Add a file", workspace: project, policy: { repairs: 0 } };
  expect(await stack.run(request)).toMatchObject({
    status: "completed",
    result: {
      verdict: "pass",
      checks: [{ passed: false, required: false }],
      gaps: [expect.stringContaining("as it did before")],
    },
  });
  stack.model.setScript(planned({ fixesChecks: true }));
  expect((await stack.run(request)).status).toBe("partial");
});

test("replanning never drops a check", async () => {
  const first = plan([explorer("look")], { checks: ["test ! -e src/new.js"] });
  const lead = [call("submit_plan", first), call("submit_plan", plan([builder("a")])), answer()];
  const stack = await startStack(
    team({ lead, look: [read("src/add.js"), report()], a: [write("src/new.js", "1"), report()] }),
  );
  const run = await stack.run({ task: "Add a file", workspace: project, policy: { repairs: 0 } });
  expect(run).toMatchObject({ status: "partial", result: { checks: [{ before: true, passed: false }] } });
});

test("a builder that needs another path is given it, and goes on with its edits", async () => {
  const a = [together(edit("src/name.js", "old", "new"), fix), report({ status: "blocked" }), fix, report()];
  const stack = await startStack(team({ lead: [followUp({ writes: ["src/add.js"] }), answer()], a }));
  const run = await stack.run(job([builder("a", ["src/name.js"])], { policy: { followUps: 0 } }));
  expect(requestsOf(stack, "a")[1].lastText).toContain("outside your write set");
  expect([run.status, run.usage.agents, changed(run)]).toEqual(["completed", 1, ["src/add.js", "src/name.js"]]);
});

test("000: what a command changes outside the write set is put back, and by-products are dropped and listed", async () => {
  const a = [
    sh("sed -i 's/a - b/a + b/' src/add.js; sed -i s/old/new/ src/name.js; echo x > notes.txt"),
    sh("cat src/name.js"),
    report(),
  ];
  const stack = await startStack(team({ a }));
  const run = await stack.run(job([builder("a", ["src/add.js"])]));
  expect(requestsOf(stack, "a")[2].lastText).toContain('"old"');
  expect(await stack.events(run, "package.challenged")).toMatchObject([
    { data: { claims: [{ reason: expect.stringContaining("src/name.js") }] } },
  ]);
  expect(requestsOf(stack, "lead")[0].text).toMatch(/not kept: "notes.txt"/);
  expect([run.status, changed(run)]).toEqual(["completed", ["src/add.js"]]);
});

test("an explorer's commands change nothing, and see only its scope", async () => {
  const look = [
    sh("echo x > src/add.js; cat test/add.test.js"),
    write("src/add.js", "x"),
    sh("cat src/add.js"),
    report(),
  ];
  const stack = await startStack(team({ look }));
  const run = await stack.run(job([explorer("look", { reads: ["src"] })], { checks: undefined }));
  const [, first, second, third] = requestsOf(stack, "look").map(({ lastText }) => lastText);
  expect([first, second, third]).toEqual([
    expect.stringContaining("No such file"),
    expect.stringContaining("no such tool"),
    expect.stringContaining("a - b"),
  ]);
  expect(run.result.changes).toEqual([]);
});

test("builders on machines with no shared disk merge binary files, renames, deletions, links and odd names", async () => {
  const both = gate();
  const waitForBoth = (reply) => () => {
    if (stack.model.inFlight === 2) both.open();
    return both.before(reply)();
  };
  const a = [
    waitForBoth(
      sh(
        "printf '\\0\\1\\377' > src/blob.bin; mv src/name.js 'src/new näme.js'; ln -s add.js src/link; chmod +x src/add.js",
      ),
    ),
    fix,
    report(),
  ];
  const b = [waitForBoth(sh(`rm package.json; mkdir docs; echo odd > $'docs/-a "b"\\nc'`)), report()];
  const stack = await startStack(team({ a, b }), { processes: ["worker"], workers: 2, settings: { concurrency: 1 } });
  const run = await stack.run(
    job([builder("a", ["src"]), builder("b", ["docs", "package.json"])], { checks: ["test -L src/link"] }),
  );

  const folder = await patched(stack, run);
  expect([...readFileSync(join(folder, "src/blob.bin"))]).toEqual([0, 1, 255]);
  expect(run.result.changes).toContainEqual(
    expect.objectContaining({ path: "src/new näme.js", status: "renamed", from: "src/name.js" }),
  );
  expect(readlinkSync(join(folder, "src/link"))).toBe("add.js");
  expect(statSync(join(folder, "src/add.js")).mode & 0o100).toBeTruthy();
  expect([existsSync(join(folder, "package.json")), textIn(folder, 'docs/-a "b"\nc')]).toEqual([false, "odd\n"]);
});

test("000: a conflict goes to the lead with both sides, and the later builder settles it", async () => {
  const script = team({
    lead: [followUp(), call("follow_up", { package: "b", message: "Settle it" }), answer()],
    a: [edit("src/name.js", "old", "one"), report(), edit("src/name.js", "one", "uno"), report()],
    b: [edit("src/name.js", "one", "two"), report(), write("src/name.js", "settled\n"), report()],
  });
  const stack = await startStack(script);
  const run = await stack.run(job([builder("a", ["src"]), builder("b", ["src/name.js"])], { checks: ["true"] }));
  expect(requestsOf(stack, "lead")[1].lastText).toMatch(/"a", "b" conflict.*uno.*two/s);
  expect(requestsOf(stack, "b")[2].lastText).toMatch(/uno.*two/s);
  expect([run.status, textIn(await patched(stack, run), "src/name.js")]).toEqual(["completed", "settled\n"]);
});

test("a takeover goes on from the builder's edits, and a builder that is cut short keeps them", async () => {
  const a = ({ model, turn }) =>
    (model === "boss" ? [fix, report()] : [edit("src/name.js", "old", "new"), report({ status: "partial" })])[turn - 1];
  const stack = await startStack(team({ lead: [followUp({ byLead: true }), answer()], a }), {
    settings: { modelLead: "openai-compatible/boss" },
  });
  expect(changed(await stack.run(solo()))).toEqual(["src/add.js", "src/name.js"]);
  stack.model.setScript(team({ a: [fix, read("src/add.js")] }));
  expect(await stack.run(solo({ caps: { turns: 2 } }))).toMatchObject({
    status: "partial",
    result: { checks: [{ passed: true }], changes: [{ path: "src/add.js" }] },
  });
});

test("edits keep line endings, the BOM and the mode, and a failed edit shows what is there", async () => {
  const workspace = {
    files: {
      "win.txt": "\uFEFFone\r\ntwo\r\n",
      "whole.txt": "\uFEFFold\r\n",
      "run.sh": "echo 1\n",
      "code.js": "if (a) {\n\treturn limit + 1;\n}\n",
    },
  };
  const edits = together(
    edit("win.txt", "one\ntwo", "one\nhalf\ntwo"),
    write("whole.txt", "a\nb\n"),
    edit("run.sh", "1", "2"),
    edit("code.js", "    return limit + 1;", "x"),
  );
  const stack = await startStack(team({ a: [sh("chmod +x run.sh"), edits, report()] }));
  const run = await stack.run(solo({ workspace, checks: ["test -x run.sh"] }));
  const folder = await patched(stack, run, workspace);
  expect([textIn(folder, "win.txt"), textIn(folder, "whole.txt")]).toEqual([
    "\uFEFFone\r\nhalf\r\ntwo\r\n",
    "\uFEFFa\r\nb\r\n",
  ]);
  expect(requestsOf(stack, "a")[2].lastText).toMatch(/2\t\treturn limit \+ 1;.*old is not in the file/s);
  expect(run.status).toBe("completed");
});

test("no tool writes outside the workspace, into .git or into installed dependencies", async () => {
  const paths = ["../out.txt", "/etc/out.txt", ".git/hooks/pre-commit", "node_modules/.bin/node", "src/add.js/inside"];
  const stack = await startStack(team({ a: [together(...paths.map((path) => write(path, "x")), fix), report()] }));
  const run = await stack.run(solo());
  expect((await stack.events(run, "tool.finished")).map(({ data }) => data.ok)).toEqual([
    ...paths.map(() => false),
    true,
  ]);
  expect(changed(run)).toEqual(["src/add.js"]);
});

test("checks see what earlier ones built or rewrote, before the change as well as after", async () => {
  const second = "grep -q old out/name.js && grep -q old src/add.js";
  const lead = [call("submit_plan", plan([builder("a")], { checks: [second] })), answer()];
  const stack = await startStack(team({ lead, a: [edit("src/name.js", "old", "new"), report()] }));
  const checks = ["mkdir out && cp src/name.js out && cp src/name.js src/add.js"];
  const run = await stack.run({ task: "Rename", workspace: project, checks, policy: { repairs: 0 } });
  expect(run).toMatchObject({
    status: "partial",
    result: { checks: [{ passed: true }, { before: true, passed: false }] },
  });
  expect(run.result.verification.notChecked).toContainEqual(expect.stringContaining('rewrote "src/add.js"'));
});

test("a missing script of the user's costs nothing, and a check of the lead's that cannot start is dropped", async () => {
  const lead = [call("submit_plan", plan([builder("a")], { checks: ["no-such-runner"], fixesChecks: true })), answer()];
  const stack = await startStack(team({ lead, a: [fix, report()] }));
  expect(await stack.run(solo({ checks: ["npm run lint"] }))).toMatchObject({
    error: { code: "check_cannot_start" },
    usage: { modelCalls: 0 },
  });
  expect(await stack.run({ task: "Fix", workspace: project })).toMatchObject({
    status: "completed",
    result: { checks: [], verdict: "pass" },
  });
  expect(requestsOf(stack, "lead")[1].lastText).toContain("is dropped");
});

test("a pass that needs a new test is reviewed, and one without a test that was not uploaded is partial", async () => {
  const stack = await startStack(team({ a: [write("test/a.test.js", "process.exit(0)"), report()] }));
  const run = await stack.run(solo({ checks: ["cat test/*.js | head -c 15 | node"] }));
  expect(run.result).toMatchObject({
    verdict: "pass",
    verification: { notChecked: expect.arrayContaining([expect.stringContaining("only with the tests")]) },
  });

  const { id } = (await stack.http("POST", "/v1/snapshots", { files: [] })).body;
  const workspace = { snapshot: id, leftOut: [".env", "test/tls.test.js"] };
  expect(await stack.run({ task: "Look", workspace, checks: ["true"] })).toMatchObject({
    status: "partial",
    result: { gaps: [expect.stringContaining("tls.test.js")] },
  });
});

test("a slip in a protected path is refused", async () => {
  const stack = await startStack(team());
  expect((await stack.http("POST", "/v1/runs", solo({ protect: ["docs/later", "tets"] }))).body.detail).toMatch(
    /"tets".*did you mean "test"/,
  );
});
