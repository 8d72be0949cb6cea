// `npm run bench -- [PART...]`. docs/performance.md has the method and the figures.
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { measureAudit } from "./audit.mjs";
import { measureBuilderRun } from "./builder-run.mjs";
import { measureDashboard } from "./dashboard.mjs";
import { measureStandardRun } from "./standard-run.mjs";
import { measureWorkspaces } from "./workspaces.mjs";

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    replies: { type: "string", multiple: true, default: ["whole", "streamed"] },
    files: { type: "string", multiple: true, default: ["5000", "50000"] },
    audited: { type: "string", multiple: true, default: ["200", "2000", "20000"] },
    profile: { type: "string" },
  },
});
if (process.platform !== "linux") throw new Error("The benchmark reads CPU time from /proc, so it needs Linux.");

const sizes = options.files.map(Number);
const PARTS = {
  standard: () => measureStandardRun(options),
  builder: () => measureBuilderRun(sizes, options),
  audit: () => measureAudit(options.audited.map(Number), options),
  dashboard: () => measureDashboard(),
  workspaces: () => measureWorkspaces(sizes),
};

console.log(`Node ${process.versions.node}, ${cpus().length} cores, ${cpus()[0].model}`);
for (const part of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
  if (!PARTS[part]) throw new Error(`The parts are ${Object.keys(PARTS).join(", ")}.`);
  console.log(`\n${part}`);
  console.table(await PARTS[part]());
}
