import { expect, test } from "vitest";
import { dayOf } from "./days.ts";
import { canonicalUrl, urlsIn, withoutLinks } from "./links.ts";

test("URLs are found in prose and Markdown, without the punctuation around them", () => {
  const text = `See https://a.test/x. Or (https://b.test/y), [this](https://c.test/Foo_(bar)), <HTTPS://D.test:443#top>,
    **https://e.test/z?q=1&r=2**, [https://f.test/](https://g.test/) and https://h.test/é。`;
  expect(urlsIn(text)).toEqual([
    ...["https://a.test/x", "https://b.test/y", "https://c.test/Foo_(bar)", "https://d.test/"],
    ...["https://e.test/z?q=1&r=2", "https://f.test/", "https://g.test/", "https://h.test/%C3%A9"],
  ]);
  expect(urlsIn("[x](https://a.test/Acme_Inc.)", { exactly: true })).toContain("https://a.test/Acme_Inc.");
  expect(withoutLinks("A [b c](https://c.test/Foo_(bar)) d")).toBe("A b c d");
});

test("a canonical URL reads back as itself, and only http and https have one", () => {
  const url = canonicalUrl("../a b|c?d=`e`#f", "https://a.test/x/y");
  expect(urlsIn(`[x](${url})`)).toEqual([url]);
  expect(["file:///x", "javascript:1", "a.test", ""].flatMap((typed) => canonicalUrl(typed) ?? [])).toEqual([]);
});

test("a day is read in the forms that pages use, and never guessed", () => {
  const forms = ["2024-03-01T23:30:00-08:00", "2024/3/1", "D:20240301120000Z", "Fri, 01 Mar 2024 10:00:00 GMT"];
  expect(new Set([...forms, "March 1st, 2024", "1 March 2024", "Friday, Mar. 1, 2024"].map(dayOf))).toEqual(
    new Set(["2024-03-01"]),
  );
  expect(["03/01/2024", "2024-02-30", "2024", "3 days ago", "1970-01-01", null].filter(dayOf)).toEqual([]);
});
