import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { call } from "./scripted-model.ts";
import { TOKEN } from "./stack.ts";
import { plan } from "./team.ts";

/** A project whose test fails until `add` adds. */
export const project = {
  files: {
    "package.json": '{ "type": "module", "scripts": { "test": "node test/add.test.js" } }\n',
    "src/add.js": "export const add = (a, b) => a - b;\n",
    "src/name.js": 'export const name = "old";\n',
    "test/add.test.js":
      'import assert from "node:assert";\nimport { add } from "../src/add.js";\nassert.equal(add(2, 1), 3);\n',
  },
};
export const CHECK = "node test/add.test.js";

export const builder = (id, writes, more = {}) => ({
  id,
  role: "builder",
  objective: `Objective <${id}>`,
  writes,
  ...more,
});
export const edit = (path, old, replacement) => call("edit_file", { path, old, new: replacement });
export const write = (path, content) => call("write_file", { path, content });
export const sh = (command) => call("run_command", { command });
export const fix = edit("src/add.js", "a - b", "a + b");
export const together = (...replies) => ({ calls: replies.flatMap(({ calls }) => calls) });

export const changed = (run) => run.result.changes.map(({ path }) => path);

/** A folder with the workspace's files, and the run's patch applied by real git. */
export async function patched({ url }, run, { files } = project) {
  const response = await fetch(`${url}/v1/runs/${run.id}/patch`, { headers: { authorization: `Bearer ${TOKEN}` } });
  if (!response.ok) throw new Error(await response.text());
  const folder = mkdtempSync(join(tmpdir(), "tutti-patched-"));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  execFileSync("git", ["apply", "--whitespace=nowarn"], {
    cwd: folder,
    input: Buffer.from(await response.arrayBuffer()),
  });
  return folder;
}

export const job = (packages, more = {}) => ({
  task: "Fix the tests",
  workspace: project,
  checks: [CHECK],
  plan: plan(packages),
  ...more,
});
export const solo = (more) => job([builder("a")], more);
