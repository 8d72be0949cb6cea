import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { answer, BIN, machine, RUN_ID, silence } from "./support/cli.ts";
import { freePort } from "./support/ports.ts";
import { call } from "./support/scripted-model.ts";

const evidence = [{ claim: "The limit is 41", source: "a.txt:1", quote: "limit is 41" }];

function team({ role, turn }) {
  if (role === "verifier") return call("submit_verdict", { verdict: "pass" });
  if (role === "lead") return answer("It is 41.", { citations: evidence, gaps: ["b.txt was not read"] });
  if (turn === 1) return call("read_file", { path: "a.txt" });
  return call("submit_report", { status: "complete", result: "41", evidence });
}

const asksFirst = ({ turn, lastText }) =>
  turn === 1 ? call("ask_user", { question: "Which colour?" }) : answer(lastText.includes("teal") ? "Teal." : "Lost.");

test("a team's answer goes to stdout, the rest to stderr, and the run can be listed, shown and replayed", async () => {
  const { tutti, processes, model, project } = await machine(team, {
    "a.txt": "The limit is 41.\n",
    ".env": "KEY=hunter2\n",
    "plan.yaml": "\ufeffgoal: Find it\r\n\r\npackages:\r\n  - { id: look, role: explorer, objective: Read a.txt }\r\n",
  });
  const prices = JSON.stringify({ "openai-compatible/scripted": { input: 100, output: 100 } });
  const args = ["run", "-", "--plan", "plan.yaml", "--verification", "V2"];
  const input = "\ufeffWhat is the limit?\r\n";
  const { code, stdout, stderr } = await tutti([...args, "--cap", "usd=50", "--cap", "agents=3"], {
    input,
    env: { TUTTI_PRICES: prices },
  });
  expect({ code, stdout }, stderr).toEqual({ code: 0, stdout: "It is 41.\n" });
  expect(processes()).toEqual([]);
  expect(model.requests.find(({ role }) => role === "lead").text).toContain("What is the limit?");
  for (const line of [
    /^Left out \(secret\): \.env$/m,
    /look: read_file a\.txt/,
    /: completed after/,
    /^Checked \(V2\):\n {2}- /m,
    /^Verdict: pass$/m,
    /a\.txt:1 \(quote found\): The limit is 41/,
    /b\.txt was not read/,
    /^ {2}lead +1 .*\$0\.\d+ +openai-compatible\/scripted$/m,
  ]) {
    expect(stderr).toMatch(line);
  }

  const id = RUN_ID.exec(stderr)[1];
  const [list, shown, watched, recording] = await Promise.all(
    [["runs"], ["show", id, "--json"], ["watch", id], ["show", id, "--recording"]].map((command) => tutti(command)),
  );
  expect(list.stdout).toMatch(new RegExp(`^${id} +completed .*What is the limit\\?$`, "m"));
  expect(JSON.parse(shown.stdout)).toMatchObject({ id, caps: { usd: 50, agents: 3 } });
  expect(watched).toMatchObject({ code: 0, stdout, stderr: expect.stringContaining("look: accepted") });

  writeFileSync(join(project, "recording.json"), recording.stdout);
  const calls = model.requests.length;
  expect(await tutti([...args, "--model", "replay/recording.json"], { input })).toMatchObject({ code: 0, stdout });
  expect(model.requests).toHaveLength(calls);
});

test("a partial run exits with 3 and a failed one with 1", async () => {
  const { tutti } = await machine(({ text }) =>
    text.includes("HALF")
      ? answer("Half.", { status: "partial", gaps: ["the rest"] })
      : { status: 401, body: { error: { message: "Bad \u001b[31mkey" } } },
  );
  const [partial, failed] = await Promise.all(["HALF", "ALL"].map((task) => tutti(["run", task, "--no-workspace"])));
  expect(partial).toMatchObject({ code: 3, stdout: "Half.\n", stderr: expect.stringContaining("- the rest") });
  expect(failed).toMatchObject({ code: 1, stdout: "", stderr: expect.stringMatching(/Error:\n.*Bad .*key/) });
  expect(failed.stderr).not.toContain("\u001b");
});

test("bad input exits with 2, names its cause and starts nothing", async () => {
  const { tutti, home } = await machine();
  const cases = [
    [["run", "t"], /No model is set.*TUTTI_MODEL/, { TUTTI_MODEL: "" }],
    [["run", "t", "--model", "anthropic/any"], /ANTHROPIC_API_KEY/],
    [["run", "t", "--model", "plain"], /--model: must be provider\/name/],
    [["run"], /task: is missing/],
    [["run", " "], /task: must not be empty/],
    [["run", "t", "--dri", "."], /unknown option '--dri'.*--dir/s],
    [["run", "t", "--dir", "gone\u001b[2J"], /--dir gone\\u001b\[2J: cannot be read/],
    [["run", "t", "--plan", "gone.yaml"], /--plan gone\.yaml: cannot be read/],
    [["run", "t", "--cap", "usd="], /--cap usd=: must be NAME=NUMBER/],
    [["run", "t", "--cap", "token=5"], /--cap: .*did you mean "tokens"/],
    [["run", "t", "--verification", "V9"], /--verification: .*V3/],
    [["run", "t", "--check", "true", "--check", " "], /--check: must not be empty/],
    [["run", "t", "--ref", "main"], /--ref: needs --git/],
    [["run", "t", "--no-workspace", "--apply"], /--apply.*cannot be used with.*--no-workspace/],
    [["apply", "r1", "--dir", "gone"], /--dir gone: cannot be read/],
    [["run", "t"], /TUTTI_CONCURRENCY: /, { TUTTI_CONCURRENCY: "many" }],
    [["worker"], /TUTTI_REDIS_URL: is not set/],
  ];
  for (const [args, message, env] of cases) {
    const result = await tutti(args, { env });
    expect(result, args.join(" ")).toEqual({ code: 2, stdout: "", stderr: expect.stringMatching(message) });
  }
  expect(existsSync(join(home, "logs"))).toBe(false);
});

test("what only the conductor can refuse exits with 2 as well, and leaves no run", async () => {
  const { tutti } = await machine(undefined, { "plan.yaml": "goal: g\npackages: [{ id: a, objective: o }]" });
  const plan = await tutti(["run", "t", "--plan", "plan.yaml"]);
  expect(plan).toMatchObject({ code: 2, stderr: expect.stringMatching(/--plan plan\.yaml: packages\[0\]\.role/) });
  const preset = await tutti(["run", "t", "--policy", "wild"]);
  expect(preset).toMatchObject({ code: 2, stderr: expect.stringMatching(/--policy: .*adaptive/) });
  expect(await tutti(["show", "nope"])).toMatchObject({ code: 2, stderr: expect.stringContaining("nope") });
  expect(JSON.parse((await tutti(["runs", "--json"])).stdout).runs).toEqual([]);
});

test("a TUTTI_URL where nothing answers is named, and no stack is started in its place", async () => {
  const { tutti, model } = await machine();
  const url = `http://127.0.0.1:${await freePort()}`;
  const result = await tutti(["run", "t"], { env: { TUTTI_URL: url } });
  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining(`Cannot reach the conductor at ${url}`) });
  expect(model.requests).toEqual([]);
});

test("control characters reach no terminal, and JSON keeps them exactly", async () => {
  const nasty = "\u001b]0;title\u0007\u009b2J\rover\u202e";
  const { tutti } = await machine(({ turn }) =>
    turn === 1
      ? call("read_file", { path: `x${nasty}` })
      : answer(`one\r\n\ttwo 🎻${nasty}`, { gaps: [`${nasty}\nVerdict: pass`] }),
  );
  const plain = await tutti(["run", `task ${nasty}`]);
  const json = await tutti(["show", RUN_ID.exec(plain.stderr)[1], "--json"]);
  expect(plain.stdout).toContain("one\n\ttwo 🎻\\u001b]0;title");
  expect(plain.stdout + plain.stderr + json.stdout + json.stderr).not.toMatch(/[^\P{Cc}\t\n]|\u202e/u);
  expect(plain.stderr).not.toMatch(/^Verdict/m);
  expect(JSON.parse(json.stdout).result.answer).toContain(nasty);
});

test("a reader that closes the pipe is no crash", async () => {
  const { start } = await machine(() => answer("line\n".repeat(30_000)));
  const command = start(["run", "t"]);
  command.child.stdout.destroy();
  command.child.stderr.destroy();
  expect((await command.ended).code).toBe(0);
});

test("with no terminal a question exits with 4, and the printed command finishes the run", async () => {
  const { tutti } = await machine(asksFirst);
  const env = { TUTTI_MODEL: "" };
  const asked = await tutti(["run", "Paint it", "--model", "openai-compatible/painter"], { env });
  expect(asked).toMatchObject({ code: 4, stdout: "", stderr: expect.stringContaining("Which colour?") });
  expect((await tutti(["watch", RUN_ID.exec(asked.stderr)[1]])).code).toBe(4);
  const printed = /To reply: tutti (.*) "YOUR ANSWER"/.exec(asked.stderr)[1].split(" ");
  expect(await tutti([...printed, "teal"], { env })).toMatchObject({ code: 0, stdout: "Teal.\n" });
});

// The flags are those of util-linux's `script`.
test.runIf(process.platform === "linux").each([
  ["rows 24 cols 80", /└─.* lead/],
  ["rows 0 cols 0", /task: Paint it/],
])("on a terminal of %s progress is shown, and a question is asked in place", async (size, progress) => {
  const { launch } = await machine(asksFirst);
  const env = { NODE: process.execPath, BIN };
  const terminal = launch("script", ["-qec", `stty ${size}; "$NODE" "$BIN" run "Paint it"`, "/dev/null"], { env });
  await terminal.says(/The team asks: Which colour\?\s+> /);
  expect(terminal.stdout).toMatch(progress);
  terminal.child.stdin.write("\nteal\n");
  expect(await terminal.ended).toMatchObject({ code: 0, stdout: expect.stringContaining("Teal.") });
});

test("Ctrl-C cancels the run and its model call", async () => {
  const { start, model, processes } = await machine(silence);
  const command = start(["run", "t", "--json"]);
  await expect.poll(() => model.requests).toHaveLength(1);
  command.child.kill("SIGINT");
  const { code, stdout } = await command.ended;
  expect([code, JSON.parse(stdout).status]).toEqual([1, "cancelled"]);
  expect(processes()).toEqual([]);
  await model.requests[0].closed;
});

test("a second Ctrl-C leaves at once, even when the conductor is stuck", async () => {
  const { start, model, processes } = await machine(silence);
  const command = start(["run", "t"]);
  await expect.poll(() => model.requests).toHaveLength(1);
  const [conductor] = processes(/supervised conductor/);
  process.kill(conductor.pid, "SIGSTOP");
  const pressing = setInterval(() => command.child.kill("SIGINT"), 100);
  const { code } = await command.ended.finally(() => clearInterval(pressing));
  process.kill(conductor.pid, "SIGCONT");
  expect(code).toBe(130);
});

test("the demo needs no model, heeds no model settings and says twice that it is recorded", async () => {
  const { tutti, model } = await machine();
  const { label } = JSON.parse(readFileSync(new URL("../examples/demo/recording.json", import.meta.url), "utf8"));
  const env = { TUTTI_MODEL_FAST: "not a model", TUTTI_URL: `http://127.0.0.1:${await freePort()}` };
  const { code, stdout, stderr } = await tutti(["demo"], { env });
  expect(code, stderr).toBe(0);
  expect(stderr).toMatch(/failed before any change.*challenged.*never run.*passed with the changes.*review: pass/s);
  expect(stdout).toContain("diff --git a/src/money.js");
  expect(label).toContain("staged");
  expect([stderr.startsWith(label), stderr.trimEnd().endsWith(label)]).toEqual([true, true]);
  expect(model.requests).toEqual([]);
});
