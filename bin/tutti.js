#!/usr/bin/env node
import { existsSync } from "node:fs";
import module from "node:module";
import { fileURLToPath } from "node:url";

const bundle = new URL("../dist/main.js", import.meta.url);

if (existsSync(bundle)) {
  // From Node 22. Beside the code and not in the shared /tmp, since whoever can write this cache chooses what runs.
  module.enableCompileCache?.(fileURLToPath(new URL(".compiled", bundle)));
  await import(bundle);
} else {
  const root = fileURLToPath(new URL("..", import.meta.url));
  console.error(`Tutti is not built yet. Run "npm ci && npm run build" in ${root}`);
  process.exitCode = 1;
}
