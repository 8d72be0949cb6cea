import { expect, test } from "vitest";
import { normalizePath } from "./names.ts";

test.each([
  ["./src//a.ts", "src/a.ts"],
  ["src/lib/../a.ts", "src/a.ts"],
  ["src/", "src"],
  ["..dots/a", "..dots/a"],
  ["back\\slash ", "back\\slash "],
  ["", ""],
  ["./", ""],
  ["src/..", ""],
  ["..", undefined],
  ["../", undefined],
  ["src/../../a", undefined],
  ["/", undefined],
  ["/etc/hosts", undefined],
  ["a\0b", undefined],
])("%j is normalized to %j", (typed, path) => {
  expect(normalizePath(typed)).toBe(path);
});
