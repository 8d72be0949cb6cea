import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { BIN, machine, RUN_ID } from "./support/cli.ts";
import { call } from "./support/scripted-model.ts";
import { startStack } from "./support/stack.ts";
import { answer, explorer, never, plan, read, report, requestsOf, team } from "./support/team.ts";

const example = (path) => fileURLToPath(new URL(`../examples/${path}`, import.meta.url));

/** A conductor, and a person's machine that points at it. */
async function served(parts, files) {
  const [stack, here] = await Promise.all([startStack(team(parts)), machine(undefined, files)]);
  const env = { TUTTI_URL: stack.url, TUTTI_TOKEN: stack.token };
  const start = (program, args, more = {}) => here.launch(program, args, { env: { ...env, ...more } });
  return { stack, here, start };
}

test("curl starts a run and prints its answer, and the websocket client replays its events", async () => {
  const { stack, start } = await served({ lead: [answer({ answer: "The\u001b answer.", gaps: ["No date."] })] });
  const task = 'Is "$HOME" quoted?';

  const { code, stdout, stderr } = await start(example("http/run.sh"), [task]).ended;
  expect([code, stdout]).toEqual([0, "The answer.\nGap: No date.\n"]);
  expect(stderr).toMatch(/^1 run.created$.*run.finished$/ms);
  expect(requestsOf(stack, "lead")[0].text).toContain(task);

  const [, id] = RUN_ID.exec(stderr);
  const watched = await start(process.execPath, [example("http/watch.mjs"), id]).ended;
  const lines = (await stack.events({ id })).map(({ seq, type, data }) => `${seq} ${type} ${JSON.stringify(data)}\n`);
  expect([watched.code, watched.stdout]).toEqual([0, lines.join("")]);

  const refused = await start(example("http/run.sh"), [task], { TUTTI_TOKEN: "wrong" }).ended;
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("401") });
});

test("the typed client uploads a folder without its secrets, passes a question on, and cancels on Ctrl-C", async () => {
  const lead = [
    call("list_files"),
    call("ask_user", { question: "Which\u001b limit?" }),
    read(),
    answer({ answer: "The\u009b answer." }),
  ];
  const { stack, here, start } = await served({ lead }, { "a.txt": "The limit is 41.\n", ".env": "KEY=1" });
  const outfile = join(here.root, "ask.mjs");
  await build({ entryPoints: [example("client/ask.ts")], outfile, bundle: true, platform: "node", format: "esm" });

  const asking = start(process.execPath, [outfile, ".", "What is the limit?"]);
  await asking.says(/Which limit\?/);
  asking.child.stdin.end("The first one\n");
  expect(await asking.ended).toMatchObject({ code: 0, stdout: "The answer.\n" });
  expect(requestsOf(stack, "lead")[1].lastText).not.toContain(".env");
  expect(requestsOf(stack, "lead").at(-1).text).toMatch(/The first one.*The limit is 41/s);

  stack.model.setScript(team({ lead: [read(), never] }));
  const stopped = start(process.execPath, [outfile]);
  await stopped.says(/read_file/);
  stopped.child.kill("SIGINT");
  expect((await stopped.ended).code).toBe(1);
  expect((await stack.http("GET", "/v1/runs")).body.runs[0].status).toBe("cancelled");
});

test("the custom role is offered to the lead, and works with its own prompt and tools", async () => {
  const { stack, start } = await served({
    lead: [call("submit_plan", plan([explorer("judge", { role: "migration-reviewer" })])), answer()],
    judge: [read("migrations/002-order-totals.sql"), report()],
  });

  const { code } = await start(BIN, ["run", "--dir", example("custom-role"), "Judge the migrations"]).ended;

  expect(code).toBe(0);
  expect(requestsOf(stack, "lead")[0].text).toContain("safe to run on a live system");
  const { text, toolNames } = requestsOf(stack, "judge").at(-1);
  expect(text).toMatch(/which lock it takes.*CREATE INDEX/s);
  expect(toolNames.toSorted()).toEqual(["list_files", "read_file", "submit_report"]);
});

test("the custom policy is found in its folder, and has the answer reviewed three times", async () => {
  const here = await machine(team(), { "tutti.yaml": readFileSync(example("custom-policy/tutti.yaml")) });

  const flags = ["--policy", "audited", "--dir", example("demo/project"), "--json"];
  const { stdout } = await here.tutti(["run", ...flags, "Is the total right?"]);

  expect(JSON.parse(stdout)).toMatchObject({ status: "completed", caps: { agents: 6, modelCalls: 100 } });
  expect(requestsOf(here, "verifier")).toHaveLength(3);
});

test("the review job passes minor findings, fails on blocking ones, and fails when there is no review", async () => {
  const { stack, here, start } = await served();
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], { cwd: here.project });
  cpSync(example("ci-review"), join(here.project, ".github/review"), { recursive: true });
  git("init", "--quiet");
  git("add", ".");
  git("commit", "--quiet", "--message", "Base");
  writeFileSync(join(here.project, "a.txt"), "The limit is $(echo 42).\n");
  git("commit", "--quiet", "--all", "--message", "Change");
  mkdirSync(join(here.root, "bin"));
  symlinkSync(BIN, join(here.root, "bin/tutti"));

  const step = parse(readFileSync(example("ci-review/review.yml"), "utf8")).jobs.review.steps.at(-1);
  const job = (output) => {
    stack.model.setScript(team({ lead: [answer({ output })] }));
    return start("bash", ["-e", "-c", step.run], { BASE: "HEAD~", PATH: `${here.root}/bin:${process.env.PATH}` }).ended;
  };
  const found = (severity) => ({ findings: [{ severity, file: "a.txt:1", fault: "Too\nhigh." }] });

  expect(await job(found("minor"))).toMatchObject({ code: 0, stdout: expect.stringContaining("findings: 0") });
  expect(requestsOf(stack, "lead")[0].text).toContain("+The limit is $(echo 42).");
  expect(await job(found("major"))).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("major: a.txt:1: Too high."),
  });
  expect((await job({ findings: "none" })).code).toBe(2);
});
