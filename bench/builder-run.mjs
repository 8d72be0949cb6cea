// Times a whole one-builder run through the CLI, on a model that answers at once and a check that does nothing.
import { execFile } from "node:child_process";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { startStack, TOKEN, TUTTI } from "./stack.mjs";
import { BUILDER_TASK } from "./workload.mjs";
import { makeProject } from "./workspaces.mjs";

/** Milliseconds, as a table for `console.table`. */
export async function measureBuilderRun(sizes, { profile }) {
  const table = {};
  for (const files of sizes) {
    const stack = await startStack({ stream: false, profile });
    const project = join(stack.folder, "project");
    makeProject(project, files);
    const env = { PATH: process.env.PATH, TUTTI_HOME: stack.folder, TUTTI_URL: stack.url, TUTTI_TOKEN: TOKEN };
    const timeRun = async (name) => {
      const began = performance.now();
      const args = [TUTTI, "run", BUILDER_TASK, "--check", "true", "--json"];
      const run = JSON.parse((await promisify(execFile)(process.execPath, args, { cwd: project, env })).stdout);
      const rows = {
        [`${name}: the whole command`]: performance.now() - began,
        [`${name}: of it the run, once uploaded`]: Date.parse(run.finishedAt) - Date.parse(run.createdAt),
      };
      if (run.result.changes.length !== 1) throw new Error(`A run went wrong: ${JSON.stringify(run)}`);
      for (const [row, ms] of Object.entries(rows)) table[row] = { ...table[row], [`${files} files`]: Math.round(ms) };
    };
    await timeRun("First run");
    await timeRun("Same files");
    appendFileSync(join(project, "src/part0/unit0/file1.js"), "// edited\n");
    await timeRun("One file edited");
    await stack.stop();
  }
  return table;
}
