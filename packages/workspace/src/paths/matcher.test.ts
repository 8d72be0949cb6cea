import { InputError } from "@tutti/contract";
import fc from "fast-check";
import { expect, test } from "vitest";
import { pathMatcher, scopeOf } from "./matcher.ts";

test.each([
  ["src", ["src", "src/a.ts", "src/x/y"], ["src2/a.ts", "lib/src/a.ts"]],
  ["./src/", ["src/a.ts"], ["srcs"]],
  [".", ["a", "b/c"], []],
  ["*.ts", ["a.ts", ".hidden.ts"], ["src/a.ts", "a.tsx"]],
  ["**/*.ts", ["a.ts", ".github/x/a.ts", "odd\nname.ts"], ["a.js"]],
  ["src/**/test/*.{js,t{s,sx}}", ["src/test/a.js", "src/test/x/test/a.tsx"], ["src/test/x/a.js", "src/test/a.t"]],
  ["packages/*/dist", ["packages/a/dist/x/y.js"], ["packages/a/b/dist/y.js"]],
  ["src/*", ["src/a", "src/a/b"], ["src"]],
  ["v?.[a-c][!x]", ["v1.by", "v😀.aa"], ["v1.dy", "v1.ax", "v/.aa", "v1.a/b"]],
  ["app/[id]/page.tsx", ["app/[id]/page.tsx"], ["app/id/page.tsx"]],
  ["app/(shop)/[[...slug]]/*.tsx", ["app/(shop)/[[...slug]]/page.tsx"], ["app/shop/s/page.tsx"]],
  ["{{name}}/{a,b}", ["{{name}}/a", "{{name}}/{a,b}"], ["name/a"]],
  ["a\\*b*", ["a*bc"], ["axbc"]],
  ["[z-a]*", ["[z-a]1"], ["m"]],
  ["../**", [], ["a"]],
])("%s matches what it names", (pattern, matching, others) => {
  expect([...matching, ...others].filter(pathMatcher([pattern]))).toEqual(matching);
});

test("keeping each wildcard's first fit gives the answers of full backtracking", () => {
  const nameOf = (...letters) => fc.string({ unit: fc.constantFrom(...letters), minLength: 1, maxLength: 5 });
  const globs = fc.array(fc.oneof(fc.constant("**"), nameOf("a", "b", "*", "?")), { minLength: 1, maxLength: 4 });
  const paths = fc.array(nameOf("a", "b"), { minLength: 1, maxLength: 6 });
  const source = (name) => (name === "**" ? "(.+/)?" : `${name.replaceAll("*", "[^/]*").replaceAll("?", "[^/]")}/`);
  const agrees = (glob, path) =>
    pathMatcher([glob.join("/")])(path.join("/")) ===
    new RegExp(`^${glob.map(source).join("")}`).test(`${path.join("/")}/`);
  fc.assert(fc.property(globs, paths, agrees), { numRuns: 10_000, seed: 1 });
});

test("any text is a pattern, and matches itself", () => {
  const names = fc.string({ unit: fc.constantFrom(..."a😀\ud83d\n*?[]{},!^-\\()|+$"), minLength: 1, maxLength: 12 });
  const matchesItselfOnly = (name) => {
    const matches = pathMatcher([`x/${name}`]);
    return matches(`x/${name}`) && !matches("y");
  };
  fc.assert(fc.property(names, matchesItselfOnly), { numRuns: 5000, seed: 1 });
});

test.each([
  [`${"*a".repeat(100)}b`, "a".repeat(250)],
  [`${"**/a/".repeat(60)}b`, "a/".repeat(1000)],
  [`${"[!a]".repeat(60)}b`, "[!a]".repeat(60)],
  [`${"{,}".repeat(100)}b`, "a"],
  ["+(a|aa)+(a|aa)*b", "a".repeat(250)],
])("a glob that would backtrack without end gives its answer (%#)", (glob, path) => {
  expect(pathMatcher([glob])(path)).toBe(false);
});

test("globs past the limits are refused, and plain paths have none", () => {
  const many = Array.from({ length: 1000 }, (_, index) => `src/${index}`);
  expect(pathMatcher(many)("src/999")).toBe(true);
  for (const globs of [["{a,b}".repeat(40)], ["*".repeat(4000)], many.map((path) => `${path}*`)]) {
    expect(() => pathMatcher(globs)).toThrow(InputError);
  }
});

test("a scope is its reads, or everything, less its excludes", () => {
  const paths = ["src/a.ts", "src/keys/k", "docs/a.md"];
  expect(paths.filter(scopeOf({}))).toEqual(paths);
  expect(paths.filter(scopeOf({ reads: ["src"], excludes: ["**/keys"] }))).toEqual(["src/a.ts"]);
  expect(paths.filter(scopeOf({ reads: [], excludes: ["/src"] }))).toEqual(["docs/a.md"]);
  expect(paths.filter(scopeOf({ reads: ["../elsewhere"] }))).toEqual([]);
});
