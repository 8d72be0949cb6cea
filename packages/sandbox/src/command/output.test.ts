import fc from "fast-check";
import { expect, test } from "vitest";
import { Output } from "./output.ts";

function textOf(content, chunkSize = 65_536) {
  const bytes = Buffer.from(content);
  const output = new Output();
  for (let at = 0; at < bytes.length; at += chunkSize) output.add(bytes.subarray(at, at + chunkSize));
  return output.text();
}

test.each([
  ["\x1b[1;31mred\x1b[0m\x1b(B \x1b]0;title\x07\x1b]8;;http://a\x1b\\link", "red link"],
  ["a\r\nb\r\r\n10%\r20%\n", "a\nb\n10%\n20%\n"],
  ["a\0\x07\x08\x9b\tb\x1b", "a\tb"],
  [Buffer.from([0x61, 0xff, 0xc3]), "a\uFFFD\uFFFD"],
  ["é😀".repeat(5000), "é😀".repeat(5000)],
])("output becomes plain text, however it is split (%#)", (raw, text) => {
  expect([textOf(raw), textOf(raw, 1)]).toEqual([text, text]);
});

test("long output keeps its start and its end, and counts the rest exactly", () => {
  const lines = fc.constantFrom("x", "a line\n", "😀", "é😀\n", `${"long ".repeat(99)}\n`);
  fc.assert(
    fc.property(
      lines,
      fc.integer({ min: 17_000, max: 400_000 }),
      fc.integer({ min: 100, max: 200_000 }),
      (line, size, chunk) => {
        const whole = `<${line.repeat(Math.ceil(size / line.length))}>`;
        const [, start, count, tail] = textOf(whole, chunk).match(/^(.*)\[([\d,]+) bytes of output left out\]\n(.*)$/s);
        const head = whole.startsWith(start) ? start : start.slice(0, -1);

        expect(whole.startsWith(head) && whole.endsWith(tail) && head.isWellFormed() && tail.isWellFormed()).toBe(true);
        expect([Math.round(head.length / 1000), Math.round(tail.length / 1000)]).toEqual([6, 10]);
        expect(Number(count.replaceAll(",", ""))).toBe(Buffer.byteLength(whole) - Buffer.byteLength(head + tail));
      },
    ),
  );
});

test("one failure among many passing tests is not lost with the middle", () => {
  const passes = "ok 1 - an Error: is handled\n".repeat(5000);
  const text = textOf(`${passes}\x1b[31mnot ok 2 - euro\n  expected: 1\n${passes}`, 1000);
  expect(text).toMatch(/left out\]\n\[among them:\]\nnot ok 2 - euro\n {2}expected: 1\n/);
  expect(text.length).toBeLessThan(17_000);
});

test("the whole of a long output is kept too, and of a flood its start and its end", () => {
  const wholeOf = (content) => {
    const output = new Output();
    for (let at = 0; at < content.length; at += 65_536) output.add(Buffer.from(content.slice(at, at + 65_536)));
    return output.whole();
  };
  const limit = 8 * 2 ** 20;
  const justPast = `${"a".repeat(limit)}the end`;
  expect(wholeOf("short")).toBeUndefined();
  expect(wholeOf(justPast) === justPast).toBe(true);
  const flood = wholeOf(`${"a".repeat(limit)}${"b".repeat(100_000)}the end`);
  expect(flood.slice(limit)).toBe(`\n[20,007 bytes of output left out]\n${"b".repeat(79_993)}the end`);
});
