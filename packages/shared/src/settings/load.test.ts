import { mkdtempSync, renameSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadSettings } from "./load.ts";
import { strayVariables } from "./spelling.ts";
import { adminToken } from "./token.ts";

function folderWith(yaml) {
  const folder = mkdtempSync(join(tmpdir(), "tutti-settings-"));
  writeFileSync(join(folder, "tutti.yaml"), yaml);
  return folder;
}

test("flags win over the environment, which wins over the file", () => {
  const folder = folderWith("model: a/file\nport: 1\nconcurrency: 1\n");
  const settings = loadSettings({
    folder,
    env: { TUTTI_MODEL: "a/env", TUTTI_PORT: "2", TUTTI_HOST: "" },
    flags: { model: "a/flag" },
  });
  expect(settings).toMatchObject({ model: "a/flag", port: 2, concurrency: 1, host: "127.0.0.1" });
});

test("a file with a BOM, CRLF and blank lines reads like a clean one", () => {
  const settings = loadSettings({
    folder: folderWith("\uFEFF\r\nmodel: a/b\r\n\r\nmodelStream: False\r\nlogLevel: WARN\r\nport:\r\n"),
    env: {},
  });
  expect(settings).toMatchObject({ model: "a/b", modelStream: false, logLevel: "warn", port: 7420 });
});

test.each([
  ["", { TUTTI_PORT: "soon" }, /^TUTTI_PORT: must be a number/],
  ["", { TUTTI_FLEET_MODEL_CALLS: "0" }, /^TUTTI_FLEET_MODEL_CALLS: /],
  ["", { TUTTI_CEILINGS: '{"agent": 1}' }, /^TUTTI_CEILINGS: .*did you mean "agents"/],
  ["modle: a/b", {}, /tutti.yaml: modle: is no setting. Did you mean "model"\? \(line 1\)/],
  ["modle:", {}, /Did you mean "model"/],
  ["fleet_model_calls: 1", {}, /Did you mean "fleetModelCalls"/],
  ["model-lead: a/b", {}, /Did you mean "modelLead"/],
  ["TUTTI_MODEL: a/b", {}, /Did you mean "model"/],
  ["TUTTI_DAILY_USD: 1", {}, /Did you mean "dailyUsd"/],
  ["__proto__: {port: 1}", {}, /__proto__: is no setting/],
  ["OPENAI_API_KEY: x", {}, /goes in its usual variable/],
  ["presets:\n  a:\n    caps:\n      MODEL_CALLS:", {}, /presets.a.caps: .*"modelCalls"\? \(line 4\)/],
  ["prices:\n  a/b: { input: 1, output: 1, cache-read: 1 }", {}, /did you mean "cacheRead"/],
  ["roles:\n  a: { extends: scout, description: b, promt: c }", {}, /did you mean "prompt"/],
  ["", { TUTTI_MCP_SERVERS: "{a: {command: b, roles: c, read_only: d}}" }, /did you mean "readOnly"/],
  ["dailyUsd: true", {}, /dailyUsd: must be a number/],
  ["dailyUsd: []", {}, /dailyUsd: must be one value/],
  ["port: 1\nport: 2", {}, /"port" is given twice \(line 2\)/],
  ["modelKey: !ENV KEY", {}, /has a tag/],
  ["roles: &a { b: *a }", {}, /has an alias within an anchor/],
  ["roles: { <<: 1 }", {}, /tutti.yaml: is not YAML/],
  ["model: gpt", {}, /tutti.yaml: model: must be provider\/name/],
  ["model: [a\nmodelKey: secret", {}, /tutti.yaml: is not YAML: (?!.*secret).*\(line 2\)$/],
  ["modelUrl: http://127.0.0.1:1/v1", {}, /modelUrl: is not taken from a file that was merely found/],
])("a bad setting is refused by name: %s %o", (yaml, env, message) => {
  expect(() => loadSettings({ folder: folderWith(yaml), env })).toThrow(message);
});

test("a file that is named may say where things are", () => {
  const env = { TUTTI_CONFIG: join(folderWith("modelUrl: http://127.0.0.1:1/v1"), "tutti.yaml") };
  expect(loadSettings({ env }).modelUrl).toBe("http://127.0.0.1:1/v1");
});

test("the token is made once, for its owner's eyes only", () => {
  const home = join(folderWith(""), "home");
  expect(adminToken({ home })).toBe(adminToken({ home }));
  expect(statSync(join(home, "token")).mode & 0o777).toBe(0o600);
});

test("a code fence and the letter case of reviewers make no difference, and a fault has its line", () => {
  const load = (yaml) => loadSettings({ folder: folderWith(yaml), env: {} });
  const fenced = load("\ufeff```yaml\r\npresets:\r\n  mine: { reviewV2: [[Spec]] }\r\n```\r\n");
  expect(fenced.presets).toEqual({ mine: { reviewV2: [["spec"]] } });
  expect(() => load("```\npresets:\n  mine:\n    repair: 1\n```")).toThrow(/"repairs".*\(line 4\)/);
});

test("YAML that would exhaust the stack or the memory is refused, from a file or a variable", () => {
  const deep = "[".repeat(100_000);
  expect(() => loadSettings({ folder: folderWith(`roles: ${deep}`), env: {} })).toThrow(/nested more than 32 deep/);
  expect(() => loadSettings({ folder: folderWith(""), env: { TUTTI_ROLES: deep } })).toThrow(/^TUTTI_ROLES: is nested/);
  const aliases = `roles: [&a b${", *a".repeat(5000)}]`;
  expect(() => loadSettings({ folder: folderWith(aliases), env: {} })).toThrow(/more than 100 anchors and aliases/);
});

test("values mean what they look like: a blank is unset at any depth, digits may be text, and a merge key merges", () => {
  const yaml = `modelKey: 007
dailyUsd: ""
dailyCaps: { team: { usd: , tokens: 5 } }
presets: { a: &base { repairs: 1 }, b: { <<: *base, followUps: 2 } }`;
  const { modelKey, dailyUsd, dailyCaps, presets } = loadSettings({ folder: folderWith(yaml), env: {} });
  expect({ modelKey, dailyUsd, dailyCaps }).toEqual({ modelKey: "007", dailyCaps: { team: { tokens: 5 } } });
  expect(presets.b).toEqual({ repairs: 1, followUps: 2 });
});

test("a tutti.yml is not passed over in silence", () => {
  const folder = folderWith("ceilings: { usd: 1 }");
  renameSync(join(folder, "tutti.yaml"), join(folder, "tutti.yml"));
  expect(() => loadSettings({ folder, env: {} })).toThrow(/Rename it to tutti.yaml/);
});

test("a variable that is no setting is named, with the one that was meant", () => {
  const stray = strayVariables({ TUTTI_MODEL: "a/b", TUTTI_CONFIG: "c", TUTTI_MODLE: "", tutti_port: "1", PATH: "" });
  expect(stray.map(({ advice }) => advice)).toEqual(["Did you mean TUTTI_MODEL?", "Did you mean TUTTI_PORT?"]);
});
