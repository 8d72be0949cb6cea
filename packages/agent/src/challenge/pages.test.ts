import { expect, test } from "vitest";
import { checkEvidence } from "./evidence.ts";
import { Receipts } from "./receipts.ts";

const url = "https://www.a.test/Bridge_(1887)/";
const shown = (source, data, of = "page") => ({
  kind: "result",
  outcome: "ok",
  tool: "fetch_url",
  target: source,
  data,
  excerpts: [{ source, of, start: 0, end: data.length, page: { fetchedAt: "then" } }],
});
const task = "Does https://c.test/ say that the limit is 50?";
const receipts = new Receipts(undefined, [
  { kind: "told", text: task, excerpts: [{ source: "task", of: "words", start: 0, end: task.length }] },
  shown(url, "It is not true that the [load limit](https://a.test/x?is=42) is 41.\n| Deck | 1,200 m |\nThe east pier"),
  shown(url, "has a crack.^[12] It is wide-\nning. Get [the plans](https://a.test/plans.zip)."),
  shown("https://b.test/", `{"rows":[${'{"n":1},'.repeat(500)}{"limit":38,"unit":"t"},${'{"n":2},'.repeat(500)}0]}`),
  { kind: "reply" },
]);
const check = (source, quote, claim = "It is so") => checkEvidence({ claim, source, quote }, receipts);

test.each([
  [`${url}#Load`, "the load limit is 41"],
  ["a.test/Bridge_(1887)", "the [load limit](https://a.test/x?is=42) is 41"],
  [`[Bridge](${url}), page 2`, "The east pier has a crack"],
  [`https://b.test, ${url}`, "Deck 1,200 m"],
  [url, "https://a.test/plans.zip"],
  [url, "has a crack. It is widening."],
  [url, undefined, "The deck is 1200 m long"],
])("an honest citation is not challenged: %s, %s", async (source, quote, claim) => {
  expect(await check(source, quote, claim)).toMatchObject({ source: url, fetchedAt: "then" });
});

test.each([
  [url, "is 42"],
  [url, "the load limit is 4"],
  ["https://b.test/", "the load limit is 41"],
  [`${url}?other`, "the load limit is 41"],
  [`${url} and https://d.test/`, "the load limit is 41"],
  ["https://a.test/plans.zip", undefined],
])("a false one is: %s, %s", async (source, quote) => {
  expect(await check(source, quote)).toHaveProperty("reason");
});

test("the user's words about a URL are not the page's", async () => {
  expect(await check("https://c.test/", "the limit is 50")).toMatchObject({ source: "task" });
});

test("a quote comes with the text around it, even in one long line", async () => {
  expect((await check(url, "load limit is 41")).context).toMatch(/^It is not true that/);
  expect((await check("https://b.test/", '"limit":38')).context).toMatch(/^….{1,900}"limit":38.{1,900}…$/);
});
