import { defineConfig, type Plugin } from "vitest/config";

const textImports: Plugin = {
  name: "text-imports",
  transform: (text, path) =>
    /\.(md|lua)$/.test(path) ? { code: `export default ${JSON.stringify(text)};`, map: null } : null,
};

export default defineConfig({
  plugins: [textImports],
  test: {
    include: ["{packages,services,test}/**/*.test.ts"],
    globalSetup: "test/support/global-setup.ts",
    // One test file may run half a dozen processes, so more workers only starve each other.
    maxWorkers: 2,
    // These catch a hang. They are far above what a test needs, so that a busy machine fails nothing.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // Most tests race real processes against real locks, and a stall of the machine can lose one. A retry is reported.
    retry: process.env.CI ? 1 : 0,
    expect: { poll: { timeout: 20_000 } },
  },
});
