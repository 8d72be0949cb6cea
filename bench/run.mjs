// `npm run bench -- [PART...]`. docs/performance.md has the method and the figures.
import { cpus, loadavg } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { measureAudit } from "./audit.mjs";
import { measureBuilderRun } from "./builder-run.mjs";
import { measureCrowd } from "./crowd.mjs";
import { measureDashboard } from "./dashboard.mjs";
import { FEATURES, measureFeatures } from "./features/measure.mjs";
import { measureFootprint } from "./footprint.mjs";
import { measureGraphs } from "./graphs/measure.mjs";
import { killLeftovers } from "./processes.mjs";
import { measureReaders } from "./readers.mjs";
import { measureStandardRun, SYSTEMS } from "./standard-run.mjs";
import { measureStartup } from "./startup.mjs";
import { measureWorkspaces } from "./workspaces.mjs";

/** Each takes the options and a function that scores a target, and gives a table for `console.table`. */
const PARTS = {
  standard: measureStandardRun,
  graphs: measureGraphs,
  footprint: measureFootprint,
  crowd: measureCrowd,
  readers: measureReaders,
  startup: measureStartup,
  builder: (options) => measureBuilderRun(options.files, options),
  audit: (options) => measureAudit(options.audited, options),
  workspaces: (options) => measureWorkspaces(options.files),
  features: measureFeatures,
  dashboard: measureDashboard,
};
const CHOICES = { system: SYSTEMS, replies: ["whole", "streamed"], feature: Object.keys(FEATURES) };
const SIZES = {
  runs: { full: [10_000], quick: [10] },
  concurrency: { full: [2048], quick: [2048] },
  readers: { full: [1000], quick: [10] },
  files: { full: [5000], quick: [1000] },
  audited: { full: [200, 2000], quick: [20] },
};

function chosen(what, all, asked = []) {
  const unknown = asked.find((name) => !all.includes(name));
  if (unknown) throw new Error(`"${unknown}" is no ${what}. Choose from ${all.join(", ")}.`);
  return asked.length > 0 ? asked : all;
}

function readArguments() {
  const lists = Object.keys({ ...CHOICES, ...SIZES }).map((name) => [name, { type: "string", multiple: true }]);
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      ...Object.fromEntries(lists),
      quick: { type: "boolean" },
      graphs: { type: "string" },
      profile: { type: "string" },
    },
  });
  const outside = process.env.TUTTI_TEST_FILES;
  const options = { graphs: outside && join(outside, "data/graphs"), ...values };
  // The services run in a temporary folder.
  options.profile &&= resolve(options.profile);
  for (const [name, all] of Object.entries(CHOICES)) options[name] = chosen(`value of --${name}`, all, values[name]);
  for (const [name, { full, quick }] of Object.entries(SIZES)) {
    options[name] = values[name]?.map(Number) ?? (values.quick ? quick : full);
    if (!options[name].every((size) => Number.isInteger(size) && size > 0))
      throw new Error(`--${name} takes a whole number above 0.`);
  }
  return { parts: chosen("part", Object.keys(PARTS), positionals), options };
}

if (process.platform !== "linux") throw new Error("The benchmark reads CPU time from /proc, so it needs Linux.");
const { parts, options } = readArguments();
process.once("exit", killLeftovers);
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));

const targets = {};
function score(measure, { figure, target, isMet }) {
  targets[measure] = { figure, target, ...(!options.quick && { met: isMet ? "yes" : "NO" }) };
}

console.log(`Node ${process.versions.node}, ${cpus().length} cores, ${cpus()[0].model}, load ${loadavg()[0]}`);
const failed = [];
for (const part of parts) {
  console.log(`\n${part}`);
  const began = performance.now();
  try {
    console.table(await PARTS[part](options, score));
  } catch (error) {
    console.error(`${killLeftovers()}\n${error.stack}`);
    failed.push(part);
  }
  console.log(`${Math.round((performance.now() - began) / 1000)} s`);
}
if (Object.keys(targets).length > 0) {
  console.log(options.quick ? "\nTargets. At the quick sizes these figures mean nothing." : "\nTargets");
  console.table(targets);
}
if (failed.length > 0) console.error(`\nNot measured, because of the errors above: ${failed.join(", ")}.`);
// A part that failed may have left a socket open.
process.exit(failed.length > 0 ? 1 : 0);
