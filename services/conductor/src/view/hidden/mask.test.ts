import { expect, test } from "vitest";
import { maskOf } from "./mask.ts";

const mask = maskOf(["client", "1", "scan-auth", "scan-auth/a(b", "explorer", "gpt-9"]);

test.each([
  ["Scan-Auth found it, says gpt-9.", "[…] found it, says […]."],
  ['See package "client", the report of 1 and @report/client.', "See […], the […] and […]."],
  ["The explorer found scan-auth/a(b", "[…] found […]"],
])("003: names of packages, roles and models are taken out of %j", (text, masked) => {
  expect(mask(text)).toBe(masked);
});

test.each(["The client retries on line 1.", "See src/scan-auth.ts and scan-auth.md.", "A file explorer."])(
  "everyday words and paths stay: %j",
  (text) => expect(mask(text)).toBe(text),
);
