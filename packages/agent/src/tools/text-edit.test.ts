import fc from "fast-check";
import { expect, test } from "vitest";
import { likeliestPlace, replaceOnce } from "./text-edit.ts";

test("an edit leaves every other byte as it was, whatever the encoding and the line endings", () => {
  const bytes = fc.array(fc.constantFrom(0x0a, 0x0d, 0x61, 0xe9, 0xef, 0xff)).map((list) => Buffer.from(list));
  fc.assert(
    fc.property(bytes, bytes, (before, after) => {
      const file = (middle) => Buffer.concat([before, Buffer.from(middle), after]);
      expect(replaceOnce(file("<é\r\n>"), "<é\n>", "$&").bytes).toEqual(file("$&"));
    }),
    { seed: 1 },
  );
});

test("text that is there twice is not replaced", () => {
  expect(replaceOnce(Buffer.from("a\nb\na\n"), "a", "c")).toEqual({ kind: "ambiguous", firstLines: [1, 3] });
});

test.each([
  ["other spacing", "  second(1);\n  third();", 4],
  ["one line remembered wrongly", "second(2);\nthird();", 4],
  ["a near miss alone", "secnd(1);", 4],
])("the likeliest place is found despite %s", (_, old, line) => {
  expect(likeliestPlace("first();\n}\n\n\tsecond(1);\n\tthird();\n}\n", old)).toBe(line);
});
