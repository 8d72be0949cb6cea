// `npm run chaos`. It is written in TypeScript beside the tests, whose helpers it uses, and Node 20 cannot load that.
import { fileURLToPath } from "node:url";
import { runnerImport } from "vite";

const { module } = await runnerImport(fileURLToPath(new URL("../test/chaos/main.ts", import.meta.url)));
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));
process.exit(await module.main(process.argv.slice(2)));
