// `npm start`: installs what is missing, then becomes `tutti run ARGS`, or `tutti demo` with no arguments.
import { join } from "node:path";
import { become, build, root } from "./setup/commands.mjs";
import { ensurePackages } from "./setup/packages.mjs";
import { ensurePrograms, PROGRAMS } from "./setup/programs.mjs";

await ensurePackages();
await ensurePrograms(PROGRAMS);
await build();

const args = process.argv.slice(2);
// npm runs a script in the package's folder, and says in INIT_CWD where the user was.
process.chdir(process.env.INIT_CWD ?? ".");
await become(join(root, "bin/tutti.js"), args.length > 0 ? ["run", ...args] : ["demo"]);
