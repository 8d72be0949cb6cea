// `npm run eval`. See docs/eval.md. The harness is in test/eval/, and loads the source as the tests do.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { FOR_NODE } from "./bundle/program.mjs";
import { build, exitOnStopSignals, root } from "./setup/commands.mjs";
import { ensurePackages } from "./setup/packages.mjs";
import { ensurePrograms, PROGRAMS } from "./setup/programs.mjs";
import { startLocalModel } from "./trial/local.mjs";

await ensurePackages();
await ensurePrograms(PROGRAMS);
await build();

// Beside the product's own bundle, where the source looks for the page reader. It is not among the files that are packed.
const outfile = join(root, "dist/eval.js");
const esbuild = await import("esbuild");
const entryPoints = [join(root, "test/eval/main.ts")];
await esbuild.build({ ...FOR_NODE, entryPoints, outfile, external: ["@testcontainers/redis"], logLevel: "warning" });

await esbuild.stop();

const { main } = await import(pathToFileURL(outfile));
exitOnStopSignals();
process.exit(await main(process.argv.slice(2), startLocalModel));
