import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished } from "vitest";
import { call, startScriptedModel } from "./scripted-model.ts";

export const BIN = fileURLToPath(new URL("../../bin/tutti.js", import.meta.url));

export const answer = (text, more = {}) => call("submit_answer", { answer: text, ...more });

/** For a script: the model never replies. */
export const silence = () => new Promise(() => {});

/**
 * A person's machine for one test: a home, a project folder and a scripted model. The test fails if it leaves a
 * process behind.
 */
export async function machine(script = () => answer("Done."), files = { "a.txt": "The limit is 41.\n" }) {
  // Short, so that the sockets lie in the home and every process of the test names this folder.
  const root = realpathSync(mkdtempSync("/tmp/tutti-cli-"));
  const home = join(root, "home");
  const project = join(root, "project");
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(project, path)), { recursive: true });
    writeFileSync(join(project, path), content);
  }
  const model = await startScriptedModel(script);
  const env = {
    PATH: process.env.PATH,
    TUTTI_HOME: home,
    TUTTI_PORT: "0",
    TUTTI_MODEL: "openai-compatible/scripted",
    TUTTI_MODEL_URL: model.url,
  };
  const commands = [];

  function launch(program, args, options = {}) {
    const child = spawn(program, args, { cwd: project, env: { ...env, ...options.env } });
    const command = { child, stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8").on("data", (text) => {
        command[name] += text;
      });
    }
    child.stdin.on("error", () => {});
    if (options.input !== undefined) child.stdin.end(options.input);
    commands.push(child);
    return Object.assign(command, {
      ended: once(child, "close").then(([code]) => ({ code, stdout: command.stdout, stderr: command.stderr })),
      /** Waits for output that matches, and gives the pattern's first group. */
      async says(pattern) {
        await expect.poll(() => command.stdout + command.stderr).toMatch(pattern);
        return pattern.exec(command.stdout + command.stderr)[1];
      },
    });
  }
  const start = (args, options) => launch(process.execPath, [BIN, ...args], options);

  /** What the commands of this test have started, optionally only those whose command line matches. */
  const processes = (pattern = /./) =>
    execFileSync("ps", ["-A", "-ww", "-o", "pid=,args="], { encoding: "utf8" })
      .split("\n")
      .filter((line) => line.includes(`${root}/`) && pattern.test(line))
      .map((line) => ({ pid: Number.parseInt(line, 10), line }));

  onTestFinished(async () => {
    for (const child of commands) child.kill("SIGKILL");
    await expect.poll(processes).toEqual([]);
    await model.close();
    rmSync(root, { recursive: true });
  });
  return { root, home, project, model, launch, start, processes, tutti: (args, options) => start(args, options).ended };
}

export const RUN_ID = /^Run ([\w-]+)/m;
export const REDIS = /(redis|valkey)-server unixsocket/;
