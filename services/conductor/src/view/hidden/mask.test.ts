import { expect, test } from "vitest";
import { namesIn, notesMask, ownWordsMask } from "./mask.ts";

const routing = (usersWords = "") => ({
  packages: ["client", "1", "lodash", "scan-auth", "scan-auth/a(b", "error-handling"],
  roles: ["explorer", "builder", "verifier", "sleuth"],
  models: ["acme/gpt-9", "gpt-9"],
  known: namesIn(usersWords),
});

test.each([
  ["Scan-Auth found it, says gpt-9.", "[…] found it, says […]."],
  ['See package "client", the report of 1 and @report/client.', "See […], the […] and […]."],
  ["The explorer found scan-auth/a(b", "[…] found […]"],
  ["Ask `scan-auth` again.", "Ask […] again."],
])("003: names of packages, roles and models are taken out of the note %j", (text, masked) => {
  expect(notesMask(routing())(text)).toBe(masked);
});

test.each([
  ["`scan-auth` found two holes.", "[…] found two holes."],
  ["It leaks, according to scan-auth (see @report/client).", "It leaks, according to […] (see […])."],
  ["The package scan-auth agrees with the report of client.", "[…] agrees with the […]."],
  ["The scan-auth worker and explorer `client` differ.", "[…] and […] differ."],
  ["Two explorers confirmed it, and the sleuth also found more.", "[…] confirmed it, and […] also found more."],
  ["I am gpt-9, and my subagents ran on acme/gpt-9.", "I am […], and […] ran on […]."],
  ["```\nx\n```\nscan-auth's report is thin.", "```\nx\n```\n[…] is thin."],
])("003: routing is taken out of the answer's own words: %j", (text, masked) => {
  expect(ownWordsMask(routing())(text)).toBe(masked);
});

test.each([
  "The client retries on line 1.",
  "See src/scan-auth.ts, scan-auth.md and https://example.com/acme/gpt-9.",
  "A file explorer.",
  "Upgrade the lodash package.",
  'Run `npm run scan-auth -- --model acme/gpt-9`, then:\n```js\n// scan-auth found it\nuse("acme/gpt-9");\n```',
  "~~~\nan open fence: scan-auth found it",
])("everyday words, paths and code stay: %j", (text) => {
  expect([notesMask, ownWordsMask].map((mask) => mask(routing())(text))).toEqual([text, text]);
});

test.each([
  "The error-handling code swallows it, and there is no error-handling above.",
  "The builder's build() returns the client, and the verifier reports an error.",
  "Install package lodash. It prints the report of 1 day.",
  "Write: my agent will call you.",
  "Of today's models, gpt-9 is the cheapest.",
  '{"client": "scan-auth", "role": "explorer"}',
])("an answer may use a name for something else: %j", (text) => {
  expect(ownWordsMask(routing())(text)).toBe(text);
});

test.each([
  ["What does ACME/gpt-9 cost?", "acme/gpt-9 costs more, and gpt-9 said so."],
  ["Explain packages/scan-auth/index.ts", "The scan-auth package has one entry."],
  ["Why do our verifiers reject tokens?", "The verifier found no key."],
])("a name that the user wrote is no secret: %j", (task, text) => {
  for (const mask of [notesMask, ownWordsMask]) {
    expect(mask(routing(task))(text)).toBe(text);
    expect(mask(routing())(text)).not.toBe(text);
  }
});
