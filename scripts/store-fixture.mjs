// Writes test/storage/format-1.json anew. Once a format is released its fixture must stay as it is: see docs/storage.md.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { startVitest } from "vitest/node";

const root = fileURLToPath(new URL("..", import.meta.url));
await startVitest("test", [], { root, include: ["test/storage/write-fixture.ts"], watch: false });
execFileSync("npx", ["biome", "format", "--write", "test/storage/format-1.json"], { cwd: root, stdio: "inherit" });
