import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { serveSite } from "../../../../test/support/site.ts";
import { brave, searxng, tavily } from "./engines.ts";
import { searchWeb } from "./search.ts";

/** Gives the replies in turn, each a status and a body. */
async function service(...replies) {
  const asked = [];
  const site = await serveSite({
    async "/search"(request, response) {
      const { searchParams } = new URL(request.url, site.url);
      asked.push({ headers: request.headers, params: Object.fromEntries(searchParams), body: await text(request) });
      const [status, body] = replies.shift();
      response.writeHead(status, { location: "/elsewhere" }).end(JSON.stringify(body));
    },
  });
  onTestFinished(site.close);
  return { ...site, endpoint: `${site.url}/search`, asked };
}
const search = (engines, query = "a & b") =>
  searchWeb(engines, { query, asOf: "2024-12-31" }, new AbortController().signal);
const url = "https://a.test/";
const found = { hits: [{ url, title: "A", snippet: "It's 41", published: "2024-03-01" }], later: 0 };

test("SearXNG: later, repeated and unusable results are dropped, and a query gives no orders", async () => {
  const results = [
    { url, title: "A", content: "It's\n41", publishedDate: "2024-03-01T00:00:00" },
    { url: `${url}#again`, title: "Again" },
    { url: "magnet:?x", title: null },
    { url: `${url}later`, publishedDate: "2025-01-01T00:00:00" },
  ];
  const { url: instance, asked } = await service([200, { results }]);
  expect(await search([searxng(instance.replace("//", "//me:a%40b@"))], "!!g a != b")).toEqual({ ...found, later: 1 });
  expect(asked[0]).toMatchObject({
    params: { q: "g a != b", format: "json" },
    headers: { authorization: `Basic ${btoa("me:a@b")}` },
  });
});

test("Brave: the boundary is a range of days, and no results is no failure", async () => {
  const results = [{ url, title: "A", description: "It&#x27;s 41", page_age: "2024-03-01T14:22:41" }];
  const { endpoint, asked } = await service([200, { type: "search", web: { results } }], [200, { type: "search" }]);
  expect(await search([brave("KEY", endpoint)])).toEqual(found);
  expect(asked[0]).toMatchObject({
    params: { q: "a & b", freshness: "1970-01-01to2024-12-31" },
    headers: { "x-subscription-token": "KEY" },
  });
  expect((await search([brave("KEY", endpoint)])).hits).toEqual([]);
});

test("Tavily: the boundary is an end date, and a rate limit is waited out", async () => {
  const results = [{ url, title: "A", content: "It's 41", published_date: "Fri, 01 Mar 2024 10:00:00 GMT" }];
  const { endpoint, asked } = await service([429, {}], [200, { results }]);
  expect(await search([tavily("KEY", endpoint)])).toEqual(found);
  expect(asked[1].headers.authorization).toBe("Bearer KEY");
  expect(JSON.parse(asked[1].body)).toMatchObject({ query: "a & b", end_date: "2024-12-31" });
});

test("each engine is tried in turn, no failure shows a key, and no key follows a redirect", async () => {
  const broken = { results: [], unresponsive_engines: [["google", "CAPTCHA"]] };
  const site = await service([403, ""], [200, broken], [401, "Bad key KEY"], [302, ""], [200, "KEY"]);
  const engines = [
    searxng(site.url),
    searxng(site.endpoint),
    ...[tavily, brave, brave].map((engine) => engine("KEY", site.endpoint)),
  ];
  const { message } = await search(engines).catch((error) => error);
  expect(message).toMatch(/search\.formats.*engines failed.*TUTTI_TAVILY_KEY.*302 Found.*not a list of results/);
  expect(message).not.toMatch(/\bKEY/);
  expect(site.requests).not.toContain("/elsewhere");
});
