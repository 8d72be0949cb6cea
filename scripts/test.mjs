// `npm test`: installs what is missing, then becomes `vitest run ARGS`, whose global set-up builds the bundle.
import { join } from "node:path";
import { become, root } from "./setup/commands.mjs";
import { ensurePackages } from "./setup/packages.mjs";
import { ensurePrograms, PROGRAMS, TEST_PROGRAMS } from "./setup/programs.mjs";

await ensurePackages();
await ensurePrograms([...PROGRAMS, ...TEST_PROGRAMS]);
await become(join(root, "node_modules/vitest/vitest.mjs"), ["run", ...process.argv.slice(2)]);
