import { expect, test } from "vitest";
import { findQuote } from "./quotes.ts";

const lines = (text, first = 1) => text.split("\n").map((line, place) => ({ text: line, number: first + place }));

test.each([
  ["spacing", "if (a<b)   return  x;", "if (a < b) return x"],
  ["a line break", "const total =\n    price * count;", "const total = price * count;"],
  ["curly quotes and dashes", "It’s “well-known” — mostly", `It's "well known" - mostly`],
  ["case", "The limit is fixed", "the limit is fixed."],
  ["an ellipsis", "function a() {\n  setUp();\n  return 41;\n}", "function a() { ... return 41; }"],
  ["a bracketed ellipsis", "one two three four", "one […] four"],
  ["comment markers", "/**\n * Retries the job\n * after a delay.\n */", "Retries the job after a delay."],
  ["comment markers that were copied", " * Retries the job\n * after a delay.", "Retries the job * after a delay."],
  ["Markdown emphasis", "This is **not** safe", "This is not safe"],
  ["copied line numbers", "alpha();\nbeta();", "1\talpha();\n2\tbeta();"],
  ["an escaped line break", "alpha();\nbeta();", "alpha();\\nbeta();"],
  ["an escape that was read as a line break", 'sql = "BEGIN\\nLOCK jobs"', "BEGIN\nLOCK jobs"],
  ["a spread", "call(...args)", "call(...args)"],
  ["a script with no spaces", "今日は良い天気です。", "良い天気"],
  ["only punctuation", "  });", "});"],
])("an honest quote is found despite %s", (_, source, quote) => {
  expect(findQuote(quote, lines(source))).not.toEqual([]);
});

test.each([
  ["another number", "The limit is 41.", "The limit is 42."],
  ["the start of a number", "The limit is 41.", "The limit is 4"],
  ["a number without its point", "rate 4.1", "rate 41"],
  ["a number without its fraction", "rate 4.1", "rate 4"],
  ["a number without its sign", "offset = -1", "offset = 1"],
  ["a minus for a comma", "add = (a, b) => a + b", "a - b"],
  ["a dropped minus", "balance -= amount;", "balance = amount;"],
  ["a dropped negative", "return -total;", "return total;"],
  ["another operator", "if (a < b)", "if (a > b)"],
  ["a dropped negation", "if (!ready) stop()", "if (ready) stop()"],
  ["a part of a word", "It is unsafe to retry", "safe to retry"],
  ["pieces out of order", "one two three", "three ... one"],
  ["an ellipsis alone", "one two three", "..."],
])("a quote is not found with %s", (_, source, quote) => {
  expect(findQuote(quote, lines(source))).toEqual([]);
});

test("lines that were not neighbours do not make one quote", () => {
  const apart = [...lines("it is", 1), ...lines("safe", 9)];
  expect(findQuote("it is safe", apart)).toEqual([]);
  expect(findQuote("it is ... safe", apart)).toEqual([{ from: 1, to: 9 }]);
});

test("a quote that closes where its source goes on is of other code", () => {
  const found = (quote, text) => findQuote(quote, [{ text }]).length > 0;
  expect(found("set(get() + months);", "set(get() + months + 1, 0);")).toBe(false);
  expect(found("set(get()+months);", "set( get() + months ) // next")).toBe(true);
});
