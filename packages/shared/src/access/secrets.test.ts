import { expect, test } from "vitest";
import { loadSettings } from "../settings/load.ts";
import { guardSecrets, guardSettings, redact, redactMessage } from "./secrets.ts";
import { newToken } from "./tokens.ts";

test("a secret is hidden as it is, and as JSON or a URL spells it", () => {
  const secret = 'p@ss"w(rd/+1';
  guardSecrets(secret, `${secret}-longer`);
  const text = [secret, JSON.stringify(secret), encodeURIComponent(secret), `${secret}-longer`].join(" ");
  expect(redact(text)).toBe('[secret] "[secret]" [secret] [secret]');
});

test("Tutti's own tokens are hidden by a process that never held them", () => {
  expect(redact(`a ${newToken("key")} b ${newToken("session")}`)).toBe("a [secret] b [secret]");
});

test("data keeps its shape, and clean data is not copied", () => {
  guardSecrets("12345678");
  const clean = { n: 12_345_678, list: ["a"], bytes: Buffer.from("b"), none: null };
  expect(redact(clean)).toBe(clean);
  expect(redact({ clean, 12345678: ["x12345678"] })).toEqual({ clean, "[secret]": ["x[secret]"] });
});

test("settings and providers' variables are guarded, and placeholders are not", () => {
  const env = {
    TUTTI_TOKEN: "canary-admin",
    TUTTI_URL: "https://ann:canary%2Furl@tutti.example",
    OPENAI_API_KEY: "canary-provider",
    OLLAMA_API_KEY: "placeholder",
  };
  guardSettings(loadSettings({ env }), env);
  expect(redact("canary-admin canary/url canary-provider placeholder tutti.example")).toBe(
    "[secret] [secret] [secret] placeholder tutti.example",
  );
});

test("a message loses any URL's login, which a project's own text keeps", () => {
  const text = "see https://ann:hunter2@git.example/a.git and https://git.example/@ann";
  expect(redactMessage(text)).toBe("see https://[secret]@git.example/a.git and https://git.example/@ann");
  expect(redact(text)).toBe(text);
});
