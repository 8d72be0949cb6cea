import { expect, test } from "vitest";
import { html, PAGES, pdf } from "../../../../test/support/site.ts";
import { read } from "./read.ts";
import { ReaderThreads, readInThread } from "./thread.ts";

const page = (body, contentType = "text/html") => ({
  url: "https://a.test/docs/x",
  contentType,
  bytes: Buffer.from(body),
});
const textOf = async (...given) => (await read(page(...given))).text;
const signal = new AbortController().signal;

test("structure, links, tables and code are kept, and menus go last", async () => {
  const body = `<nav><a href="/">Home</a></nav><h1>Guide</h1><script>var x</script>
    <p>Read <a href="../faq?a=1&amp;b=2#top">the
      FAQ</a>, call <code>go()</code> &amp; pay <del>9</del> 10<sup>2</sup> or 2<sup>n - 1</sup>.</p>
    <ol start="3"><li>One<ul><li>Deep</li></ul></li><li><p>Two</p></li></ol>
    <table><caption>Loads</caption><tr><th>Bridge<th>Season<th>Tonnes
      <tr><td rowspan="2">Harwick<td>Summer<td>41<tr><td>Winter<td>30</table>
    <pre><code>if (a &lt; b) {\n    go();\n\n\n}</code></pre>`;
  expect(await textOf(html(body))).toBe(
    [
      "# Guide",
      "Read [the FAQ](https://a.test/faq?a=1&b=2), call `go()` & pay ~~9~~ 10^2 or 2^(n - 1).",
      "3. One\n  - Deep\n4. Two",
      "Loads\n| Bridge | Season | Tonnes |\n| Harwick | Summer | 41 |\n| Harwick | Winter | 30 |",
      "```\nif (a < b) {\n    go();\n\n\n}\n```",
      "[Home](https://a.test/)",
    ].join("\n\n"),
  );
});

test("what a person would not see is left out, and what they would is not", async () => {
  const style = `<style>body{display:none} .x, p::before{display:none} .tab{display:none} .tab.on{display:block}
    .wide{display:none} @media (min-width:9em){.wide{display:block}} @media print{.screen{display:none}} .row{font-size:0}</style>`;
  const body = `<p hidden>no</p><p style="DISPLAY: none !important">no</p><p style="position:absolute;left:-9999px">no</p>
    <p style="font-size:0px">no</p><p style="color:#fff;background:#fff">no</p><div class="x"><b>no</b></div><!-- no -->
    <p class="tab">no</p><template>no</template><p class="tab on">1</p><p class="wide">2</p><p class="screen">3</p>
    <div class="row"><span>4</span></div><p style="opacity:0.5">5\u{e006e}\u{e006f}\u200b</p>`;
  const { text, hidden } = await read(page(html(body, style)));
  expect(text.split(/\s+/)).toEqual(["1", "2", "3", "4", "5"]);
  expect(hidden.match(/no/g)).toHaveLength(8);
});

test.each([
  ["its meta tag", PAGES["/pont"].body, "text/html", "Le pont a été bâti en 1887, pour 900 €."],
  ["its header", Buffer.from([0x93, 0xfa, 0x96, 0x7b]), "text/html; charset=Shift_JIS", "日本"],
  [
    "a late tag",
    Buffer.from(`<!--${" ".repeat(2000)}--><meta charset="windows-1251">\xcc\xee\xf1\xf2`, "latin1"),
    "text/html",
    "Мост",
  ],
  ["its BOM", Buffer.from("\ufeffé\r\nè", "utf16le"), "text/plain; charset=latin1", "é\nè"],
  ["nothing, in UTF-8", "<html>é", "", "é"],
  ["nothing, in Latin-1", Buffer.from("é", "latin1"), "text/plain", "é"],
  [
    "being JSON",
    '{"id": 12345678901234567890, "a": "<b>é"}',
    "application/json",
    '{"id": 12345678901234567890, "a": "<b>é"}',
  ],
])("a page is decoded by %s", async (_, body, type, text) => {
  expect(await textOf(body, type)).toBe(text);
});

test.each([
  [
    '<script type="application/ld+json">{"@graph":[{},{"datePublished":"2024-03-01T01:00+09:00"}]}</script>',
    "2024-03-01",
  ],
  ['<meta name="DC.date" content="2024/03/01">', "2024-03-01"],
  ['<time itemprop="datePublished" datetime="2024-03-01">then</time>', "2024-03-01"],
  ["<p>Published on 1 March 2024</p>", "2024-03-01"],
  [
    '<p>It fell on <time datetime="1999-01-02">2 January 1999</time>, and a book was published 3 May 2001.</p>',
    undefined,
  ],
])("the publication date of %s", async (part, day) => {
  expect((await read(page(html(`${part}<p>Text</p>`)))).published).toBe(day);
});

test("the built reader gives a PDF's text, title and date, whatever type it is served as", async () => {
  expect(await readInThread(page(PAGES["/survey.pdf"].body, "application/octet-stream"), signal)).toMatchObject({
    text: "[PDF page 1]\nSurvey of Harwick Bridge\n\n[PDF page 2]\nThe main span is 27 metres.",
    title: "Bridge survey",
    published: "2023-05-20",
  });
});

test.each([
  [page("\x89PNG\0", "image/png"), "not HTML, PDF, JSON or text"],
  [page("%PDF-1.4 and no more", "application/pdf"), "damaged"],
  [page(pdf([""]), "application/pdf"), "no readable text"],
  [page(html('<div id="app"></div>')), "no readable text"],
])("what cannot be read is refused: %#", async (given, reason) => {
  await expect(read(given)).rejects.toThrow(reason);
});

test("a page that takes too long or too much memory is given up, and the process goes on", async () => {
  const [deep, wide] = [page("<div>".repeat(400_000)), page("<p>word</p>".repeat(1_000_000))];
  await expect(new ReaderThreads({ seconds: 0.5, megabytes: 768 }).read(deep, signal)).rejects.toThrow(
    "more than 0.5 s",
  );
  await expect(new ReaderThreads({ seconds: 50, megabytes: 48 }).read(wide, signal)).rejects.toThrow("too much memory");
});

test("each page gets its own text from a thread that has read others, or was stopped in the middle of one", async () => {
  const threads = new ReaderThreads();
  const textOf = async (given, stop = signal) => (await threads.read(given, stop)).text;
  expect(await textOf(page(pdf(["First"]), "application/pdf"))).toContain("First");
  await expect(textOf(page("<div>".repeat(400_000)), AbortSignal.timeout(50))).rejects.toThrow("timeout");
  const words = Array.from({ length: 8 }, (_, place) => `Page ${place}`);
  expect(await Promise.all(words.map((text) => textOf(page(html(`<p>${text}</p>`)))))).toEqual(words);
});

test.each([
  [".menu > .item", '<div class="menu"><p class="big  item">no</p></div><p class="item">yes</p>'],
  [".w-1\\.5", '<p class="w-1.5">no</p><p class="5">yes</p>'],
  ["p:not(.on)", '<p>no</p><p class="on">yes</p>'],
  [".menu p", '<div class="menu"><p>no</p></div><p class="menu">yes</p>'],
])("a rule for %s hides what it matches, and no more", async (selector, body) => {
  expect((await read(page(html(body, `<style>${selector}{display:none}</style>`)))).text).toBe("yes");
});
