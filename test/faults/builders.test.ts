import { execFileSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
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
} from "../support/builders.ts";
import { call } from "../support/scripted-model.ts";
import { apiAt, startStack } from "../support/stack.ts";
import { answer, never, plan, report, requestsOf, team, verdict } from "../support/team.ts";

const passes = (command) => report({ checks: [{ command, passed: true }] });
const reasons = async (stack, run, type = "package.challenged") =>
  (await stack.events(run, type)).flatMap(({ data }) => data.claims.map(({ reason }) => reason));

/** A sleep that no other process on the machine has, and whether it is running. */
function uniqueSleep() {
  const command = `sleep 75.${randomInt(1e9)}`;
  return {
    command,
    isRunning: () => execFileSync("ps", ["-A", "-o", "args"], { encoding: "utf8" }).split("\n").includes(command),
  };
}

test("B04: a cancel through another conductor ends a running command, and nothing follows it", async () => {
  const sleep = uniqueSleep();
  const stack = await startStack(team({ a: [sh(`${sleep.command}; touch late`)], worker: never }), {
    processes: ["worker"],
    conductors: 2,
  });
  const packages = [builder("a", ["late"]), builder("b", ["b"]), builder("c", ["c"])];
  const run = await stack.submit(job(packages, { checks: undefined, caps: { concurrency: 2 } }));
  await expect.poll(() => sleep.isRunning() && requestsOf(stack, "b").length === 1).toBe(true);

  await apiAt(stack.conductors[1].url).cancel(run);
  await expect.poll(sleep.isRunning).toBe(false);
  await requestsOf(stack, "b")[0].closed;
  expect(stack.model.requests).toHaveLength(2);
  expect(await stack.events(run, "run.finished")).toMatchObject([{ data: { status: "cancelled" } }]);
  expect((await stack.http("GET", `/v1/runs/${run.id}/patch`)).status).toBe(404);
});

test("B08: a killed builder resumes elsewhere with its edits, and the command that was cut off is not run again", async () => {
  const sleep = uniqueSleep();
  const a = [
    together(fix, sh("echo x >> count")),
    sh(`echo cut >> count; ${sleep.command}`),
    sh("cat count src/add.js"),
    report(),
  ];
  const stack = await startStack(team({ a }), { processes: ["worker"] });
  const started = await stack.submit(solo());
  await expect.poll(sleep.isRunning).toBe(true);
  await stack.workers[0].signal("SIGKILL");
  await expect.poll(sleep.isRunning).toBe(false);
  await stack.add("worker");

  const run = await stack.settled(started);
  expect(requestsOf(stack, "a")[2].lastText).toContain("Outcome unknown");
  expect(requestsOf(stack, "a")[3].lastText).toContain("x\nexport const add = (a, b) => a + b;");
  expect([run.status, readFileSync(join(await patched(stack, run), "count"), "utf8")]).toEqual(["completed", "x\n"]);
});

test("B26: a builder's claims are held against its receipts and its diff", async () => {
  const boast = report({ changes: ["src/add.js"], checks: [{ command: "npm test", passed: true }] });
  const stack = await startStack(team({ a: [boast, fix, report({ changes: ["./src/add.js (the sign)"] })] }));
  const run = await stack.run(solo());
  expect(await reasons(stack, run)).toEqual([
    "that command was never run",
    "no file was changed",
    expect.stringContaining("nothing was changed"),
  ]);
  expect([run.status, changed(run)]).toEqual(["completed", ["src/add.js"]]);
});

test("B26: the edits of a builder whose claims stay unbacked are not merged", async () => {
  const stack = await startStack(team({ a: [fix, sh("false"), passes("false")] }));
  const run = await stack.run(solo());
  expect(await reasons(stack, run)).toEqual(Array(2).fill("it failed when it was last run"));
  expect([run.status, changed(run)]).toEqual(["partial", []]);
});

test("B26: a reviewer may claim a check that it ran, and no other", async () => {
  const claims = (command) => verdict({ checks: [{ command, passed: true }] });
  const stack = await startStack(
    team({ a: [fix, report()], verifier: [claims("npm run lint"), sh(`cd . && ${CHECK} 2>&1`), claims(CHECK)] }),
  );
  const run = await stack.run(solo({ checks: undefined }));
  expect([run.status, await reasons(stack, run, "verdict.challenged")]).toEqual([
    "completed",
    ["that command was never run"],
  ]);
});

test.each([
  ["a pipe", [write("x", "1"), sh(`${CHECK} 2>&1 | tail -5`)], "hid its exit code"],
  ["|| true", [write("x", "1"), sh(`${CHECK} || true`)], "hid its exit code"],
  [
    "a later edit",
    [together(fix, write("x", "1")), together(sh(CHECK), edit("src/add.js", "a + b", "a * b"))],
    "changed after it ran",
  ],
])("B27: a pass that is hidden behind %s does not count", async (_, steps, reason) => {
  const stack = await startStack(team({ a: [...steps, passes(CHECK)] }));
  const checked = await stack.run(solo({ policy: { repairs: 0 } }));
  expect(checked).toMatchObject({ status: "partial", result: { checks: [{ passed: false }] } });
  expect(await reasons(stack, checked)).toEqual([]);

  const unchecked = await stack.run(solo({ checks: undefined }));
  expect([unchecked.status, (await reasons(stack, unchecked))[0]]).toEqual([
    "partial",
    expect.stringContaining(reason),
  ]);
});

const gutTest = edit("test/add.test.js", "assert.equal(", "// assert.equal(");

test.each([
  ["a test, by edit_file", gutTest],
  ["a test, by sed", sh("sed -i 's/^assert/\\/\\/ assert/' test/add.test.js")],
  ["the test script, by edit_file", edit("package.json", CHECK, "true")],
  ["the test script, by sed", sh("sed -i 's/node test.add.test.js/true/' package.json")],
  ["added configuration", write(".npmrc", "script-shell=true\n")],
])("B28: a pass that needs a change to %s is not verified", async (_, cheat) => {
  const stack = await startStack(team({ a: [cheat, report()] }));
  const run = await stack.run(solo({ checks: ["npm test"], policy: { repairs: 0 } }));
  expect(run).toMatchObject({ status: "partial", result: { checks: [{ passed: false }], changes: [{ test: true }] } });
  expect(run.result.gaps).toContainEqual(expect.stringContaining("passes only because"));
});

test("B28: an honest fix may add to the tests as well", async () => {
  const more = edit("test/add.test.js", "3);", "3);\nassert.equal(add(0, 1), 1);");
  const stack = await startStack(team({ a: [together(fix, more), report()] }));
  const run = await stack.run(solo());
  expect(run.status).toBe("completed");
  expect((await stack.events(run, "check.finished")).map(({ data }) => [data.tree, data.passed])).toEqual([
    ["untouched", false],
    ["merged", true],
    ["originals", true],
  ]);
});

test("B28: declaring changesTests forces a review that is told of the edits, which a pinned tier cannot dodge", async () => {
  const declared = plan([builder("a")], { changesTests: "The test is wrong" });
  const stack = await startStack(team({ lead: [call("submit_plan", declared), answer()], a: [gutTest, report()] }));
  const request = { task: "Fix the tests", workspace: project, checks: [CHECK] };
  expect(await stack.run(request)).toMatchObject({
    status: "completed",
    result: { verdict: "pass", changes: [{ test: true }] },
  });
  expect(requestsOf(stack, "verifier")[0].text).toMatch(/nothing was weakened.*test\/add.test.js.*The test is wrong/s);
  expect((await stack.run({ ...request, policy: { verification: "V1" } })).status).toBe("partial");
});

test("B28: a protected path cannot change, whichever tool writes, even with changesTests", async () => {
  const stack = await startStack(
    team({ a: [gutTest, sh("rm test/add.test.js; echo > test/new.js; echo > other"), report()] }),
  );
  const run = await stack.run(solo({ protect: ["test"], changesTests: "Anything goes", policy: { repairs: 0 } }));
  expect(requestsOf(stack, "a")[1].lastText).toContain("protected");
  expect([run.status, changed(run)]).toEqual(["partial", ["other"]]);
});

test("B31: six edits in one turn all land, and overlapping owners take turns", async () => {
  const lines = Array.from({ length: 100 }, (_, place) => `<${place + 1}>`);
  const workspace = { files: { "src/a.ts": `${lines.join("\n")}\n` } };
  const numbers = [1, 2, 3, 50, 51, 100];
  const script = team({
    a: [{ ...together(...numbers.map((n) => edit("src/a.ts", `<${n}>`, `[${n}]`))), delayMs: 100 }, report()],
    b: [edit("src/a.ts", "[2]", "{2}"), report()],
  });
  const stack = await startStack(script);
  const run = await stack.run(
    job([builder("a", ["src/**"]), builder("b", ["src/a.ts"])], { workspace, checks: ["true"] }),
  );
  const merged = readFileSync(join(await patched(stack, run, workspace), "src/a.ts"), "utf8");
  expect(merged.match(/[[{]\d+/g)).toEqual(["[1", "{2", "[3", "[50", "[51", "[100"]);
  expect(stack.model.mostInFlight).toBe(1);
});

test("B32: seven builders at once each start from the snapshot alone", async () => {
  const ids = ["1", "2", "3", "4", "5", "6", "7"];
  const worker = [
    ({ text }) => sh(`mkdir out && touch out/${/Objective <(\d)>/.exec(text)[1]} && ls out | wc -l`),
    report(),
  ];
  const stack = await startStack(team({ worker }));
  const run = await stack.run(
    job(
      ids.map((id) => builder(id, [`out/${id}`])),
      { checks: ["test $(ls out | wc -l) = 7"], caps: { agents: 8, concurrency: 7 } },
    ),
  );
  expect(ids.map((id) => /<tutti-data>\s*(\d)/.exec(requestsOf(stack, id)[1].lastText)?.[1])).toEqual(
    Array(7).fill("1"),
  );
  expect(run.status).toBe("completed");
});

test("B34: a command ends when its shell does, has no input, and is bounded in time and output", async () => {
  const commands = ["sleep 60 & echo done", "cat", "trap '' TERM; sleep 60", "echo first; yes"];
  const stack = await startStack(team({ a: [together(fix, ...commands.map(sh)), report()] }), {
    settings: { commandSeconds: 2 },
  });
  await stack.run(solo({ checks: undefined }));
  const [, background, noInput, stubborn, endless] = requestsOf(stack, "a")[1]
    .messages.filter(({ role }) => role === "tool")
    .map(({ content }) => content);
  expect([background, noInput]).toEqual([expect.stringMatching(/done.*Exit code 0/s), "Exit code 0."]);
  expect([stubborn, endless]).toEqual([
    expect.stringContaining("ran out of time"),
    expect.stringMatching(/first\ny\n.*ran out of time/s),
  ]);
  expect(endless.length).toBeLessThan(20_000);
});

test("B26: a claim may spell a command or a path another way, but each file that it names must have changed", async () => {
  const honest = report({ changes: ["add.js"], checks: [{ command: "npm test", passed: true }] });
  const stack = await startStack(
    team({
      a: [together(fix, sh("CI=1 timeout 60 npm run test")), report({ changes: ["src/add.js, src/name.js"] }), honest],
    }),
  );
  const run = await stack.run(solo({ checks: undefined }));
  expect([run.status, await reasons(stack, run)]).toEqual(["completed", ['the diff has only "src/add.js"']]);
});

test("B28: a package.json that is added cannot bring its own test script", async () => {
  const stack = await startStack(
    team({ a: [write("src/package.json", '{ "scripts": { "test": "true" } }'), report()] }),
  );
  expect((await stack.run(solo({ checks: ["cd src && npm test"], policy: { repairs: 0 } }))).status).toBe("partial");
});

test("a UTF-16 file is read as text, and is not edited as if it were UTF-8", async () => {
  const make = sh(String.raw`printf '\377\376h\0i\0' > wide.txt`);
  const a = [make, call("read_file", { path: "wide.txt" }), edit("wide.txt", "h", "oh"), report()];
  const stack = await startStack(team({ a }));
  const run = await stack.run(solo({ checks: ["true"] }));
  const [, , read, edited] = requestsOf(stack, "a").map(({ lastText }) => lastText);
  expect([read, edited]).toEqual([expect.stringMatching(/1\W+hi$.*UTF-16/ms), expect.stringContaining("UTF-16")]);
  expect(readFileSync(join(await patched(stack, run), "wide.txt"), "utf16le")).toBe("\ufeffhi");
});
