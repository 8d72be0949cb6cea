import fc from "fast-check";

const PIECES = [
  ...["\n", "\r\n", "\r", "\t", " ", "  ", ":", ": ", ",", "- ", "? ", "#", "|", ">", "%", "\\", '"', "'", "`"],
  ...[
    "{",
    "}",
    "[",
    "]",
    "{}",
    "[]",
    "<",
    "</",
    "/>",
    "&",
    "&a ",
    "*a",
    "*",
    "<<: ",
    "null",
    "~",
    "1e999",
    "-0",
    "true",
  ],
  ...["!x ", "!!set ", "!!omap ", "!!pairs ", "!!binary ", "!!timestamp ", "!!merge ", "%YAML 1.1\n---\n"],
  ...["\n---\n", "\n...\n", "\n```\n", "<![CDATA[", "]]>", "<!--", "&#0;", "&#x110000;", "&a;", ' encoding="json"'],
  ...['<!DOCTYPE a [<!ENTITY a "&a;&a;">]>', "\0", "\u0002", "\u001b", "\u001f", "\ufeff", "\u2028", "\ud800", "😀"],
  ...["__proto__", "constructor", "toString", '"__proto__":{"polluted":1},', "\n__proto__: {polluted: 1}\n"],
  ...["<__proto__>a</__proto__>", ' __proto__="a"', "{toString: a, valueOf: b}"],
];

const place = fc.nat(10_000);
const change = fc.record({
  at: place,
  cut: fc.constantFrom(0, 0, 1, 1, 2, 10_000),
  put: fc.oneof(fc.constantFrom("", ...PIECES), fc.record({ from: place, length: fc.nat(12) })),
  times: fc.constantFrom(1, 1, 1, 1, 1, 2, 50),
});

/** Valid texts with a few of their words cut, copied from elsewhere in them, or replaced by what parsers act on. */
export const mutationsOf = (samples) =>
  fc.tuple(fc.constantFrom(...samples), fc.array(change, { minLength: 1, maxLength: 4 })).map(([sample, changes]) => {
    const words = sample.match(/\w+|\W/g);
    for (const { at, cut, put, times } of changes) {
      const piece =
        typeof put === "string"
          ? put
          : words
              .slice(put.from % words.length)
              .slice(0, put.length)
              .join("");
      words.splice(at % (words.length + 1), cut, piece.repeat(times));
    }
    return words.join("");
  });

/** `FUZZ_RUNS` and `FUZZ_SEED` make a longer campaign of a quick test. */
export const CAMPAIGN = { numRuns: Number(process.env.FUZZ_RUNS ?? 400), seed: Number(process.env.FUZZ_SEED ?? 5) };
