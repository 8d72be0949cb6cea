import { spawnSync } from "node:child_process";
import type { TestProject } from "vitest/node";
import { startRedis } from "./redis.ts";

declare module "vitest" {
  interface ProvidedContext {
    /** One Redis for the whole test run. Each test keeps to a key prefix of its own. */
    redisUrl: string;
  }
}

function build(root: string): void {
  const { status } = spawnSync(process.execPath, ["scripts/build.mjs"], { cwd: root, stdio: "inherit" });
  if (status !== 0) throw new Error("The build failed.");
}

export default async function setUp(project: TestProject): Promise<() => Promise<void>> {
  build(project.config.root);
  project.onTestsRerun(() => build(project.config.root));
  const redis = await startRedis();
  project.provide("redisUrl", redis.url);
  return redis.stop;
}
