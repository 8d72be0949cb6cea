import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { getModelCapabilities } from "@ai-sdk/anthropic/internal";
import { expect, test } from "vitest";
import { familyOf } from "./index.ts";
import { endpointOf, PROVIDERS } from "./providers.ts";
import { failure, modelsWith, scratchFolder } from "./testing/harness.ts";

test.each([
  ["antropic/claude", {}, /no known provider.*anthropic, openai, google/],
  ["constructor/x", {}, /no known provider/],
  ["ollama", {}, /provider\/name/],
  ["anthropic/claude", { env: { ANTHROPIC_API_KEY: " " } }, /set ANTHROPIC_API_KEY/],
  ["openai/gpt-5", { key: "for another server" }, /set OPENAI_API_KEY/],
  ["openai/gpt-5", { env: { OPENAI_API_KEY: "a\nb" } }, /OPENAI_API_KEY may hold only/],
  ["google/gemini", {}, /set GOOGLE_GENERATIVE_AI_API_KEY or GEMINI_API_KEY/],
  ["openrouter/a/b", {}, /set OPENROUTER_API_KEY/],
  ["openai-compatible/x", {}, /set TUTTI_MODEL_URL/],
  ["openai-compatible/x", { url: "http://me:pw@127.0.0.1/v1" }, /no password.*TUTTI_MODEL_KEY/],
  ["openai/gpt-5", { env: { OPENAI_API_KEY: "k", OPENAI_BASE_URL: "localhost:1" } }, /OPENAI_BASE_URL must be/],
  ["ollama/x", { env: { https_proxy: "ftp://me:pw@proxy" } }, /^HTTPS_PROXY must be [^@]*$/],
  ["replay/no-such-file.json", {}, /no-such-file.json: cannot be read/],
])("%s with %j is refused, with the way out", async (name, options, advice) => {
  const models = modelsWith(options);
  expect(models.check(name)).toMatch(advice);
  expect(await failure(models.open(name))).toMatchObject({ kind: "fatal", message: models.check(name) });
});

test("a manual folder under a file is refused", () => {
  const file = join(scratchFolder(), "file");
  writeFileSync(file, "");
  expect(modelsWith().check(`manual/${file}/turns`)).toMatch(/file is not a folder/);
});

test("a usable model passes the check and is opened once", async () => {
  const models = modelsWith();
  expect(models.check("ollama/qwen3:8b")).toBeUndefined();
  expect(await models.open("ollama/qwen3:8b")).toBe(await models.open("ollama/qwen3:8b"));
});

test.each([
  ["ollama", {}, "http://127.0.0.1:11434/v1"],
  ["ollama", { OLLAMA_HOST: "0.0.0.0" }, "http://127.0.0.1:11434/v1"],
  ["ollama", { OLLAMA_HOST: ":9000" }, "http://127.0.0.1:9000/v1"],
  ["ollama", { OLLAMA_HOST: "box" }, "http://box:11434/v1"],
  ["ollama", { OLLAMA_HOST: "[::1]" }, "http://[::1]:11434/v1"],
  ["ollama", { OLLAMA_HOST: "https://box/v1/" }, "https://box/v1"],
  ["anthropic", { ANTHROPIC_API_KEY: "k" }, "https://api.anthropic.com/v1"],
  ["anthropic", { ANTHROPIC_API_KEY: "k", ANTHROPIC_BASE_URL: "https://gate/claude/" }, "https://gate/claude/v1"],
  ["google", { GOOGLE_API_KEY: "k" }, "https://generativelanguage.googleapis.com/v1beta"],
])("%s with %j is at %s", (provider, env, url) => {
  expect(endpointOf(provider, PROVIDERS.get(provider), { env }).url).toBe(url);
});

test("only a maker's own server is trusted not to cut prompts", () => {
  const mayCut = (provider, env) =>
    endpointOf("x", PROVIDERS.get(provider), { env: { ...KEYS, ...env } }).mayCutPrompts;
  const answers = [mayCut("openai"), mayCut("openai", { OPENAI_BASE_URL: "http://box/v1" }), mayCut("openrouter")];
  expect(answers).toEqual([false, true, true]);
});

test("openai-compatible is never given OpenAI's key", () => {
  const options = { url: "http://box/v1", env: { OPENAI_API_KEY: "k" } };
  expect(endpointOf("x", PROVIDERS.get("openai-compatible"), options).key).toBeUndefined();
});

const KEYS = { ANTHROPIC_API_KEY: "k", OPENAI_API_KEY: "k", GEMINI_API_KEY: "k", OPENROUTER_API_KEY: "k" };
const limitOf = async (name) => {
  const limits = { [name]: { contextWindow: 10_000_000 } };
  return (await modelsWith({ env: KEYS, maxOutputTokens: 500_000, limits }).open(name)).maxOutputTokens;
};

test.each([
  ["openai/gpt-4-turbo", 4096],
  ["openai/gpt-4o-mini", 16_384],
  ["openai/gpt-4.1", 32_768],
  ["google/gemini-2.0-flash", 8192],
  ["openrouter/anthropic/claude-3.5-sonnet", 8192],
  ["ollama/qwen3", 500_000],
])("the output limit of %s is %i", async (name, limit) => {
  expect(await limitOf(name)).toBe(limit);
});

test.each([
  "3-haiku-20240307",
  "opus-4-20250514",
  "opus-4-1",
  "opus-4-5",
  "sonnet-4-0",
  "haiku-4-5",
  "sonnet-4-6",
  "opus-5",
])("the output limit of claude-%s is the one that the SDK knows", async (id) => {
  expect(await limitOf(`anthropic/claude-${id}`)).toBe(getModelCapabilities(`claude-${id}`).maxOutputTokens);
});

test("a family is the same whoever serves it", () => {
  const families = [
    ["anthropic/claude-opus-5", "openrouter/anthropic/claude-sonnet-4.5", "openai-compatible/us.anthropic.claude-x"],
    ["openai/gpt-5", "openai/o3-mini", "ollama/gpt-oss:20b", "openrouter/openai/o4-mini"],
    ["google/gemini-2.5-pro", "ollama/gemma3:4b"],
    ["ollama/qwen3:8b", "openai-compatible/Qwen/QwQ-32B", "ollama/hf.co/unsloth/Qwen3-4B-GGUF:Q4_K_M"],
    ["ollama/llama3.2", "openrouter/meta-llama/llama-4-scout"],
    ["ollama/deepseek-r1", "openai-compatible/DeepSeek-R1-Distill-Qwen-7B"],
    ["ollama/devstral", "ollama/mixtral", "ollama/ministral-3", "openrouter/mistralai/mistral-small"],
    ["ollama/phi4", "openrouter/microsoft/phi-3.5"],
    ["manual/claude", "manual/turns"],
  ].map((names) => [...new Set(names.map(familyOf))]);
  expect(families).toEqual(
    ["claude", "gpt", "gemini", "qwen", "llama", "deepseek", "mistral", "phi", "manual"].map((f) => [f]),
  );
});
