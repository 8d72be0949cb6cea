import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, watch } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { git, repositoryWith, write } from "../packages/workspace/src/testing/folders.ts";
import { serveGit } from "../packages/workspace/src/testing/git-server.ts";
import { listed, readFiles } from "../packages/workspace/src/testing/random-files.ts";
import { hashOf } from "../packages/workspace/src/testing/stores.ts";
import { answer, machine, RUN_ID } from "./support/cli.ts";
import { call } from "./support/scripted-model.ts";
import { packageOf, report, team } from "./support/team.ts";

const BROKEN = "top\n-\n-\n-\nlimit=41\n";
const FIXED = "top\n-\n-\n-\nlimit=42\n";
const CHECK = "grep -q limit=42 a.txt";

const builder = (id, writes) => ({ id, role: "builder", objective: `Objective <${id}>`, writes });
const planOf = (...packages) => JSON.stringify({ goal: "Raise the limit", packages });
const FILES = { "a.txt": BROKEN, "plan.json": planOf(builder("fix", ["a.txt"])) };
const RUN = ["run", "Raise the limit", "--plan", "plan.json"];

const fixes = (parts = {}) =>
  team({ fix: [call("write_file", { path: "a.txt", content: FIXED }), report()], ...parts });
const textOf = (dir, path = "a.txt") => readFileSync(join(dir, path), "utf8");

test("--apply ends in the checked change, and the summary says what was red before", async () => {
  const { tutti, project } = await machine(fixes(), FILES);
  const { code, stderr } = await tutti([...RUN, "--check", CHECK, "--check", "true", "--apply"]);
  expect([code, textOf(project)], stderr).toEqual([0, FIXED]);
  for (const line of [
    /check: failed before any change in .* s: grep/,
    /changes: 1 file from fix/,
    /check: passed with the changes in .* s: grep/,
    /^ {2}- grep -q limit=42 a\.txt: passes now, failed before\n {2}- true: passes, as before$/m,
    /^ {2}- modified a\.txt \(\+1 -1\)$/m,
    /^Applied the changes to 1 file\.$/m,
  ]) {
    expect(stderr).toMatch(line);
  }
  const again = await tutti(["apply", RUN_ID.exec(stderr)[1]]);
  expect(again).toMatchObject({ code: 0, stderr: expect.stringContaining("already applied") });
});

test("the printed command refuses an edit to the same line, and keeps one to another", async () => {
  const { tutti, project } = await machine(fixes(), { ...FILES, "sub/a.txt": BROKEN });
  const sub = join(project, "sub");
  const { stderr } = await tutti([...RUN, "--dir", "sub"]);
  expect(textOf(sub), stderr).toBe(BROKEN);
  const printed = /^To apply them: tutti (.*)$/m.exec(stderr)[1].split(" ");
  const continued = await tutti(["run", "--from", RUN_ID.exec(stderr)[1], "--dir", "sub"]);
  expect(continued.stderr).toMatch(/^To apply them: .* --dir sub/m);

  write(sub, { "a.txt": BROKEN.replace("41", "40") });
  const refused = await tutti(printed);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/Nothing was applied:\n {2}- a\.txt has/) });
  expect(textOf(sub)).toContain("limit=40");

  write(sub, { "a.txt": BROKEN.replace("top", "mine") });
  const applied = await tutti([...printed, "--json"]);
  expect(JSON.parse(applied.stdout)).toEqual({ outcome: "applied", paths: ["a.txt"], merged: ["a.txt"] });
  expect([textOf(sub), textOf(project)]).toEqual([FIXED.replace("top", "mine"), BROKEN]);
});

test("a partial run is applied only on --partial", async () => {
  const lead = [answer("Half.", { status: "partial", gaps: ["the rest"] })];
  const { tutti, project } = await machine(fixes({ lead }), FILES);
  const { code, stderr } = await tutti([...RUN, "--apply"]);
  expect([code, stderr]).toEqual([3, expect.stringContaining("Nothing was applied, because the run is partial")]);
  const id = RUN_ID.exec(stderr)[1];
  expect(await tutti(["apply", id])).toMatchObject({ code: 2, stderr: expect.stringContaining("--partial") });
  expect(textOf(project)).toBe(BROKEN);
  const applied = await tutti(["apply", id, "--partial"]);
  expect([applied.code, applied.stderr, textOf(project)]).toEqual([0, expect.stringContaining("is partial"), FIXED]);
});

test("a run that changed nothing has no patch and nothing to apply", async () => {
  const { tutti } = await machine();
  const { code, stderr } = await tutti(["run", "t", "--apply"]);
  expect([code, stderr]).toEqual([0, expect.stringContaining("nothing to apply")]);
  const shown = await tutti(["show", RUN_ID.exec(stderr)[1], "--patch"]);
  expect(shown).toEqual({ code: 0, stdout: "", stderr: expect.stringContaining("has no patch") });
});

test("--git works on a ref of a repository, and git applies the piped patch to a clone", async () => {
  const repository = repositoryWith({ "a.txt": "\u001b[1m\r\nlimit=41\r\n" });
  git(repository, "tag", "v1");
  git(repository, "rm", "a.txt");
  git(repository, "commit", "--message=Second");
  const { url, authority } = await serveGit(repository);
  const fix = [call("run_command", { command: "sed 's/41/42/' a.txt > b && mv b a.txt" }), report()];
  const { tutti } = await machine(team({ fix }), FILES);
  const args = [...RUN, "--git", url, "--ref", "v1"];
  expect(await tutti(args)).toMatchObject({ code: 2, stderr: expect.stringMatching(/--git: .*TUTTI_ALLOWED_HOSTS/) });

  const { code, stderr } = await tutti(args, { env: { TUTTI_ALLOWED_HOSTS: "127.0.0.1", GIT_SSL_CAINFO: authority } });
  expect(code, stderr).toBe(0);
  const { stdout: input } = await tutti(["show", RUN_ID.exec(stderr)[1], "--patch"]);
  git(repository, "checkout", "v1");
  execFileSync("git", ["apply"], { cwd: repository, input, stdio: "pipe" });
  expect(textOf(repository)).toBe("\u001b[1m\r\nlimit=42\r\n");
});

test("--setup, --protect and --changes-tests reach the run", async () => {
  const files = { ...FILES, ".gitignore": "deps\n", "keep.txt": "kept", "a.test.js": "old" };
  const fix = [
    call("write_file", { path: "keep.txt", content: "lost" }),
    call("write_file", { path: "a.test.js", content: "new" }),
    report(),
  ];
  const { tutti, project } = await machine(team({ fix }), { ...files, "plan.json": planOf(builder("fix", ["*"])) });
  const flags = ["--setup", "mkdir deps", "--protect", "keep.txt", "--changes-tests", "It is out of date"];
  const { code, stderr } = await tutti([...RUN, ...flags, "--check", "test -d deps && grep new a.test.js", "--apply"]);
  expect([code, textOf(project, "keep.txt"), textOf(project, "a.test.js")], stderr).toEqual([0, "kept", "new"]);
  expect(stderr).toContain("modified a.test.js (+1 -1; a test or its configuration)");
});

test("B32: seven builders see the unpushed commit and the dirty file, and the user's repository is untouched", async () => {
  const ids = ["b1", "b2", "b3", "b4", "b5", "b6", "b7"];
  function worker(request) {
    const id = packageOf(request);
    const meddle = id === "b1" ? "; git stash; git checkout -b x; git stash pop" : "";
    const command = `cat unpushed.txt a.txt > ${id}.txt${meddle}`;
    return request.turn === 1 ? call("run_command", { command }) : report();
  }
  const plan = planOf(...ids.map((id) => builder(id, [`${id}.txt`])));
  const { tutti, project } = await machine(team({ worker }), { "a.txt": "first\n", "plan.json": plan });
  const commit = (files) => {
    write(project, files);
    git(project, "add", ".");
    git(project, "commit", "--message=More");
  };
  git(project, "init");
  commit({});
  git(project, "update-ref", "refs/remotes/origin/main", "HEAD");
  commit({ "unpushed.txt": "unpushed\n" });
  write(project, { "a.txt": "stashed\n" });
  git(project, "stash");
  write(project, { "a.txt": "staged\n" });
  git(project, "add", ".");
  write(project, { "a.txt": "dirty\n" });

  // Every byte of .git is in there too.
  const files = readFiles(project);
  const { code, stderr } = await tutti([...RUN, "--cap", "agents=10", "--cap", "concurrency=7", "--cap", "fanout=7"]);
  expect(code, stderr).toBe(0);
  expect(listed(readFiles(project))).toEqual(listed(files));

  expect((await tutti(["apply", RUN_ID.exec(stderr)[1]])).code).toBe(0);
  for (const id of ids) files.set(`${id}.txt`, { content: Buffer.from("unpushed\ndirty\n") });
  expect(listed(readFiles(project))).toEqual(listed(files));
});

/** A conductor whose run adds these files. The real one cannot be made to hold a download back. */
async function conductorWith(paths, sendBlob) {
  const edits = paths.map((path) => ({ path, before: null, after: { hash: hashOf("new"), size: 3 } }));
  const run = { id: "r1", status: "completed", result: { changes: edits } };
  const server = createServer(({ url }, response) =>
    url.includes("/blobs/")
      ? sendBlob(response)
      : response.end(JSON.stringify(url.endsWith("/changes") ? { edits, landmarks: [] } : run)),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { TUTTI_URL: `http://127.0.0.1:${server.address().port}`, TUTTI_TOKEN: "any" };
}

test("Ctrl-C before the first write applies nothing", async () => {
  const { start, project } = await machine();
  const env = await conductorWith(["new"], () => command.child.kill("SIGINT"));
  const command = start(["apply", "r1"], { env });
  expect(await command.ended).toMatchObject({ code: 130, stderr: "Interrupted. Nothing was applied.\n" });
  expect(readdirSync(project)).toEqual(["a.txt"]);
});

test("Ctrl-C after the first write waits for the last", async () => {
  const { start, project } = await machine();
  const paths = Array.from({ length: 3000 }, (_, number) => `new/${number}`);
  const command = start(["apply", "r1"], { env: await conductorWith(paths, (response) => response.end("new")) });
  const watcher = watch(project, () => command.child.kill("SIGINT"));
  await command.ended.finally(() => watcher.close());
  expect([readdirSync(project), readdirSync(join(project, "new")).length]).toEqual([["a.txt", "new"], 3000]);
});
