// What a user does with an installation.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { root } from "../setup/commands.mjs";
import { output, TIMEOUT_MS } from "./output.mjs";

const CONTENTS = ["CHANGELOG.md", "LICENSE", "README.md", "bin", "dist", "docs", "examples", "package.json"];
const NOTICES = { dist: "bullmq", "dist/dashboard": "react", "dist/library": "zod" };
const TOKEN = "a-token-for-the-trial-of-an-installation";

const tool = (name) => join(root, "node_modules/.bin", name);

async function holdsOnlyTheProduct({ installed }) {
  assert.deepEqual(readdirSync(installed).sort(), CONTENTS);
  const leftovers = readdirSync(join(installed, "dist"), { recursive: true }).filter((path) =>
    /\.map$|\.build\.json$|(?<!\.d)\.tsx?$/.test(path),
  );
  assert.deepEqual(leftovers, []);
  for (const [folder, bundled] of Object.entries(NOTICES)) {
    const notices = readFileSync(join(installed, folder, "THIRD-PARTY-NOTICES.txt"), "utf8");
    assert.ok(notices.includes(`\n${bundled} `), `${folder} has no notice for ${bundled}`);
  }
}

async function runsTheDemo({ place, tutti }) {
  await output(tutti, ["init"], place);
  const { status, result } = JSON.parse(await output(tutti, ["demo", "--json"], place));
  assert.equal(status, "completed");
  assert.ok(result.changes.length > 0 && result.checks[0].passed);
}

/** With no package's types but Tutti's own, and with those checked too. */
async function typesTheClient({ place }) {
  const strictly = ["--strict", "--skipLibCheck", "false", "--target", "es2022", "--types", "", "--outDir", "out"];
  for (const [module, resolution] of Object.entries({ esnext: "bundler", nodenext: "nodenext" })) {
    const flags = [...strictly, "--module", module, "--moduleResolution", resolution];
    await output(tool("tsc"), [...flags, "in-node.ts", "in-browser.ts"], place);
  }
}

async function serves({ place, tutti, installed }) {
  const demo = join(installed, "examples/demo");
  const env = { ...place.env, TUTTI_TOKEN: TOKEN, TUTTI_MODEL: `replay/${demo}/recording.json` };
  const up = spawn(tutti, ["up", "--port", "0"], { ...place, env, timeout: TIMEOUT_MS });
  const complaints = text(up.stderr);
  const ended = once(up, "exit");
  try {
    const { value: firstLine } = await createInterface(up.stdout)[Symbol.asyncIterator]().next();
    if (firstLine === undefined) assert.fail(`tutti up did not start: ${await complaints}`);
    const [url] = /http:\S+/.exec(firstLine);
    await loadDashboard(url);

    const task = readFileSync(join(demo, "task.txt"), "utf8").trim();
    const run = await callMain(place, "out/in-node.js", { url, token: TOKEN, task, folder: join(demo, "project") });
    assert.deepEqual([run.status, run.checks.at(-1)], ["completed", true]);

    // The bundler refuses whatever needs Node.
    await output(tool("esbuild"), ["in-browser.ts", "--bundle", "--format=esm", "--outfile=out/page.js"], place);
    const seen = await callMain(place, "out/page.js", { url, token: TOKEN, id: run.id });
    assert.deepEqual(seen, { last: "run.finished", refusal: 404 });
  } finally {
    up.kill();
    await ended;
  }
}

async function loadDashboard(url) {
  const page = await (await fetch(url, { headers: { accept: "text/html" } })).text();
  const assets = [...page.matchAll(/(?:src|href)="([^"]+\.(js|css))"/g)];
  assert.ok(assets.length >= 2, `The dashboard's page names no script and style:\n${page}`);
  for (const [, path, kind] of assets) {
    const response = await fetch(new URL(path, url));
    assert.match(
      `${response.status} ${response.headers.get("content-type")}`,
      kind === "js" ? /^200.*script/ : /^200.*css/,
    );
    assert.ok((await response.text()).length > 0);
  }
}

async function callMain(place, file, given) {
  const program = `import { main } from "./${file}"; console.log(JSON.stringify(await main(${JSON.stringify(given)})));`;
  return JSON.parse(await output(process.execPath, ["--input-type=module", "--eval", program], place));
}

/** In order: the last runs what the one before it compiled. */
export const USES = {
  "holds the product, its licences and no more": holdsOnlyTheProduct,
  "runs init and the demo": runsTheDemo,
  "types the client": typesTheClient,
  "serves the dashboard, and the client runs a task": serves,
};
