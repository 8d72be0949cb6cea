import { expect, test } from "vitest";
import { openStore, workspaceWith } from "../testing/stores.ts";

const search = (workspace, pattern, { signal = new AbortController().signal, ...query } = {}) =>
  workspace.search({ pattern, paths: workspace.paths, maxMatches: 50, ...query }, signal);

const CATASTROPHIC = "(a+)+$";
const slowWorkspace = () => workspaceWith({ "big.txt": `${"a".repeat(60)}!\n`.repeat(50_000), "small.txt": "needle" });

test.each([
  ["retry", [1, 2, 4]],
  ["Retry", [1]],
  ["(?i)RETRY", [1, 2, 4]],
  ["\\Wretry\\S", [4]],
  ["^retry$", [1]],
  ["^$", [3]],
  ["retry(?!\\s)$", [1, 2]],
  ["retry\\s+no", []],
  ["no\\-retry", [2]],
  ["\\p{Script=Greek}", [4]],
  ["[😀]", [4]],
])("%s matches lines %j", async (pattern, lines) => {
  const workspace = await workspaceWith({ a: "\ufeffRetry\r\nno-retry\r\n\r\nλ RETRY😀\n😁\n" });
  expect((await search(workspace, pattern)).matches.map(({ line }) => line)).toEqual(lines);
});

test("only the given text files are searched", async () => {
  const workspace = await workspaceWith({ a: "x\r\nhit\r\n", b: "hit", binary: "hit\0", link: "hit" }, ["link"]);
  expect(await search(workspace, "hit", { paths: ["binary", "link", "unknown", "a"] })).toEqual({
    matches: [{ path: "a", line: 2, text: "hit" }],
    counts: expect.objectContaining({ size: 1 }),
  });
});

test("UTF-16 with a BOM is read and searched as text, and UTF-32 is not", async () => {
  const little = Buffer.from("\ufeffx\r\nhit é😀", "utf16le");
  const wide = Buffer.from("\ufeff\0h\0i\0t\0", "utf16le");
  const workspace = await workspaceWith({ big: Buffer.from(little).swap16(), little, wide });
  expect((await search(workspace, "hit")).matches).toEqual(
    ["big", "little"].map((path) => ({ path, line: 2, text: "hit é😀" })),
  );
  expect(await workspace.readText("big")).toEqual({ kind: "text", text: "x\r\nhit é😀", isUtf16: true });
  expect(await workspace.readText("wide")).toMatchObject({ kind: "binary" });
});

test("the counts go on past the last match that is shown", async () => {
  const { store } = openStore();
  const texts = Object.fromEntries(Array.from({ length: 1200 }, (_, n) => [`${1000 + n}`, `hit hit\nhit ${n}`]));
  const found = await search(await store.open(await store.putFiles(texts)), "hit", { maxMatches: 1001 });
  expect(found).toMatchObject({ matches: { length: 1001 } });
  expect([...found.counts.values()]).toEqual(Array(1200).fill(2));
  expect(found.matches.at(-1)).toEqual({ path: "1500", line: 1, text: "hit hit" });
});

test.each(["", "a"])("B13: a long line is cut around its match, between characters (%#)", async (shift) => {
  const emoji = "😀".repeat(50_000);
  const { matches } = await search(await workspaceWith({ a: `${emoji}${shift}needle${emoji}` }), "needle");
  expect(matches[0].text).toMatch(/^…😀{40,60}a?needle😀{80,110}…$/u);
});

test("a bad pattern is an error that says what to do", async () => {
  const workspace = await workspaceWith({ a: "call(" });
  expect((await search(workspace, "call(")).error).toMatch(/Unterminated group.*backslash/);
  expect((await search(workspace, "a".repeat(20_000))).error).toMatch(/longer than/);
});

test("a pattern that overflows the engine's stack is an error, and the next search works", async () => {
  const workspace = await workspaceWith({ a: "ab".repeat(8_000_000) });
  expect((await search(workspace, "^(?:(a)|(b))*c")).error).toMatch(/The search failed/);
  expect((await search(workspace, "^ab")).matches).toHaveLength(1);
});

test("B09: a catastrophic pattern ends with an error, while timers keep running", async () => {
  const workspace = await slowWorkspace();
  let beats = 0;
  const heart = setInterval(() => beats++, 100);
  const { error } = await search(workspace, CATASTROPHIC);
  clearInterval(heart);
  expect(error).toMatch(/stopped after 10 seconds/);
  expect(beats).toBeGreaterThan(10);
});

test("slow searches hold up no other, and end on abort, running or waiting", async () => {
  const workspace = await slowWorkspace();
  const stop = new AbortController();
  const startSlow = () =>
    Array.from({ length: 4 }, () => search(workspace, CATASTROPHIC, { signal: AbortSignal.any([stop.signal]) }));
  await workspace.readText("big.txt");
  const running = startSlow();
  expect((await search(workspace, "needle")).matches).toHaveLength(1);
  const waiting = startSlow();
  await new Promise(setImmediate);
  stop.abort();
  expect(await Promise.all([...running, ...waiting])).toEqual(Array(8).fill({ error: "The search was cancelled." }));
  expect((await search(workspace, "needle")).matches).toHaveLength(1);
});
