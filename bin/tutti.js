#!/usr/bin/env node
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

const bundle = new URL("../dist/main.js", import.meta.url);

if (existsSync(bundle)) {
  await import(bundle);
} else {
  const root = fileURLToPath(new URL("..", import.meta.url));
  console.error(`Tutti is not built yet. Run "npm ci && npm run build" in ${root}`);
  process.exitCode = 1;
}
