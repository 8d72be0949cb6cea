import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { loadSettings } from "../load.ts";
import { OPERATOR_ONLY, SETTING_NAMES, variableOf } from "../schema.ts";
import { defaultOf, settingsJsonSchema } from "./json-schema.ts";
import { TOPICS } from "./meanings.ts";
import { STARTER } from "./starter.ts";

const PAGE = fileURLToPath(new URL("../../../../../docs/settings.md", import.meta.url));
const FILLED_IN = STARTER.replace(/^# (?= |\w+:)/gm, "");

function load(yaml) {
  const folder = mkdtempSync(join(tmpdir(), "tutti-settings-"));
  writeFileSync(join(folder, "tutti.yaml"), yaml);
  return loadSettings({ folder, env: {} });
}

test("each setting has one meaning in meanings.ts", () => {
  expect(TOPICS.flatMap(({ meanings }) => Object.keys(meanings)).sort()).toEqual(SETTING_NAMES.toSorted());
});

test("docs/settings.md lists every setting; `npm test -- settings/manual --update` rewrites its tables", async () => {
  const titleOf = (page) => /^# (.*)/.exec(readFileSync(join(PAGE, "..", page.split("#")[0]), "utf8"))[1];
  const shown = (value) => {
    if (value === undefined || ["[]", "{}"].includes(JSON.stringify(value))) return "";
    return `\`${typeof value === "object" ? JSON.stringify(value).replace(/"/g, "").replace(/[:,]/g, "$& ") : value}\``;
  };
  const row = ([name, meaning]) =>
    `| \`${name}\`${OPERATOR_ONLY.includes(name) ? " †" : ""} | \`${variableOf(name)}\` | ${shown(defaultOf(name))} | ${meaning} |`;
  const sections = TOPICS.map(({ title, pages, meanings }) =>
    [
      `### ${title}\n`,
      `See ${pages.map((page) => `[${titleOf(page)}](${page})`).join(", ")}.\n`,
      "| Key | Variable | Default | Meaning |\n|---|---|---|---|",
      ...Object.entries(meanings).map(row),
    ].join("\n"),
  );
  const [prose] = readFileSync(PAGE, "utf8").split(/^### /m);

  await expect(`${prose}${sections.join("\n\n")}\n`).toMatchFileSnapshot(PAGE);
});

test("the starter sets nothing as it is, and loads as a found file with every line switched on", () => {
  expect(load(STARTER)).toEqual(load(""));
  expect(load(FILLED_IN)).toMatchObject({
    model: "anthropic/NAME",
    ceilings: { usd: 5 },
    presets: { careful: { approvePlan: true } },
    roles: { "security-auditor": { extends: "explorer" } },
  });
});

test("an editor with the schema accepts the starter and the defaults, and marks mistakes at any depth", () => {
  const schema = settingsJsonSchema();
  const isValid = new Ajv({ validateFormats: false, strictTypes: false }).compile(schema);
  const faults = (value) => (isValid(value) ? [] : isValid.errors);

  expect(faults(parse(FILLED_IN))).toEqual([]);
  expect(faults(load(""))).toEqual([]);
  expect(faults({ mcpServers: { db: { command: "db", args: ["-p", 1], roles: ["explorer"] } } })).toEqual([]);
  for (const wrong of [{ modle: "a/b" }, { model: "b" }, { port: -1 }, { presets: { a: { caps: { used: 1 } } } }]) {
    expect(isValid(wrong), JSON.stringify(wrong)).toBe(false);
  }
  expect(schema.properties.modelUrl.description).toMatch(/base URL.*TUTTI_CONFIG names.*TUTTI_MODEL_URL/);
  expect(schema.properties.roles.additionalProperties.properties.extends.examples).toContain("explorer");
});
