import { mkdtempSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadSettings, settingsAsEnv } from "./load.ts";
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
    folder: folderWith("\uFEFF\r\nmodel: a/b\r\n\r\nmodelStream: False\r\nport:\r\n"),
    env: {},
  });
  expect(settings).toMatchObject({ model: "a/b", modelStream: false, port: 7420 });
});

test.each([
  ["", { TUTTI_PORT: "soon" }, /^TUTTI_PORT: must be a number/],
  ["", { TUTTI_FLEET_MODEL_CALLS: "0" }, /^TUTTI_FLEET_MODEL_CALLS: /],
  ["", { TUTTI_CEILINGS: '{"agent": 1}' }, /^TUTTI_CEILINGS: .*did you mean "agents"/],
  ["modle: a/b", {}, /tutti.yaml: unknown field "modle": did you mean "model"/],
  ["model: gpt", {}, /tutti.yaml: model: must be provider\/name/],
  ["model: [a\nmodelKey: secret", {}, /tutti.yaml: [^\n]*line \d+, column \d+$/],
  ["modelUrl: http://127.0.0.1:1/v1", {}, /modelUrl: is not taken from a file that was merely found/],
])("a bad setting is refused by name: %s %o", (yaml, env, message) => {
  expect(() => loadSettings({ folder: folderWith(yaml), env })).toThrow(message);
});

test("a file that is named may say where things are", () => {
  const env = { TUTTI_CONFIG: join(folderWith("modelUrl: http://127.0.0.1:1/v1"), "tutti.yaml") };
  expect(loadSettings({ env }).modelUrl).toBe("http://127.0.0.1:1/v1");
});

test("settings survive the trip to a child process", () => {
  const settings = loadSettings({
    folder: folderWith("prices:\n  a/b: { input: 1, output: 2 }\nmodelStream: false"),
    env: {},
  });
  expect(loadSettings({ folder: folderWith(""), env: settingsAsEnv(settings) })).toEqual(settings);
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
