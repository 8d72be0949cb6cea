import { expect, onTestFinished, test } from "vitest";
import { call } from "./support/scripted-model.ts";
import { PAGES, serveSite } from "./support/site.ts";
import { startStack } from "./support/stack.ts";
import { answer, plan, report, requestsOf, statuses, team, workspace } from "./support/team.ts";

const task = "What is the load limit of Harwick Bridge?";
const scout = (id = "s", more = {}) => ({ id, role: "scout", objective: `Objective <${id}>`, ...more });
const search = (query = "Harwick") => call("web_search", { query });
const together = (...replies) => ({ calls: replies.flatMap(({ calls }) => calls) });
const blocked = report({ status: "blocked" });

/** `parts(site)` is the team's script. */
async function research(parts, { settings = {}, pages = PAGES, ...options } = {}) {
  const served = await serveSite(pages);
  onTestFinished(served.close);
  const at = (path) => served.url + path;
  const site = {
    ...served,
    at,
    fetch: (path, page, find) => call("fetch_url", { url: at(path), page, find }),
    cite: (path, quote, more = {}) => ({ claim: `It says ${quote}`, source: at(path), quote, ...more }),
  };
  const stack = await startStack(team(parts(site)), {
    settings: { allowedHosts: ["127.0.0.1"], searxngUrl: site.url, ...settings },
    ...options,
  });
  const run = (request = {}) => stack.run({ task, plan: plan([scout()]), ...request });
  return { site, stack, run, heard: (who, turn = -1) => requestsOf(stack, who).at(turn).lastText };
}

test("000: a scout searches and reads HTML, a PDF and an old encoding, and the result lists each quote with its dates", async () => {
  const evidence = ({ cite }) => [
    cite("/old", "The load limit is 41 tonnes", { date: "May 2023" }),
    cite("/survey.pdf", "main span is 27 metres"),
    cite("/pont", "a été bâti en 1887"),
    cite("/undated", "three arches"),
  ];
  const { site, stack, run, heard } = await research(
    (site) => ({
      s: [
        search(),
        together(...["/old", "/survey.pdf", "/pont"].map((path) => site.fetch(path))),
        report({ evidence: evidence(site) }),
      ],
      lead: [answer({ answer: `41 tonnes ([county](${site.at("/a")})).`, citations: evidence(site) })],
    }),
    { processes: ["worker"] },
  );
  const done = await run({ policy: { verification: "V2" } });
  const fetchedAt = expect.stringMatching(/^\d{4}-.*Z$/);
  expect(done).toMatchObject({ status: "completed", usage: { modelCalls: 5 }, result: { gaps: [], warnings: [] } });
  expect(done.result.citations).toMatchObject([
    { source: site.at("/a"), backing: "quote found", published: "2024-03-01", date: "May 2023", fetchedAt },
    { title: "Bridge survey", backing: "quote found", published: "2023-05-20", fetchedAt },
    { backing: "quote found", fetchedAt },
    { backing: "snippet only", fetchedAt },
  ]);
  expect(done.result.verification.notChecked.join()).toMatch(/snippet backs .*undated/);
  expect(heard("lead")).toContain("published 2024-03-01");
  expect(heard("verifier")).toContain("is 41 tonnes. That does not apply in winter.");

  const stored = (url) => stack.http("GET", `/v1/runs/${done.id}/pages?url=${encodeURIComponent(url)}`);
  expect((await stored(site.at("/old"))).body).toMatchObject({
    url: site.at("/a"),
    text: expect.stringContaining("41 tonnes"),
  });
  expect([(await stored(site.at("/b"))).status, (await stored("b")).status]).toEqual([404, 400]);
  expect(site.requests).not.toContain("/b");
});

test("B29: a false quote, a page never fetched and a figure with no quote are each challenged, and never reach the lead as fact", async () => {
  const { run, heard } = await research(({ fetch, cite }) => {
    const made = [
      cite("/a", "The load limit is 42 tonnes"),
      cite("/b", "at most 38 tonnes"),
      cite("/a", undefined, { claim: "It is 42" }),
    ];
    return { s: [fetch("/a"), report({ result: "The limit is 42.", evidence: made })] };
  });
  const done = await run();
  expect(heard("s")).toMatch(
    /42 tonnes" is not in what was shown.*\/b was never fetched.*has a figure that is not in/s,
  );
  expect([done.status, statuses(done), done.result.citations]).toEqual(["partial", { s: "failed" }, []]);
  expect(heard("lead")).not.toContain("The limit is 42.");
  expect(done.result.gaps.join()).toContain("from the model's memory");
});

test("B29: a link that the lead knows only from why a report was withheld is challenged", async () => {
  const { site, run, heard } = await research(({ fetch, cite, at }) => ({
    s: [fetch("/a"), report({ evidence: [cite("/b", "38 tonnes", { claim: "The limit:\n38 tonnes" })] })],
    lead: [answer({ answer: `It is 38 tonnes (${at("/b")}).` })],
  }));
  await run({ task: `${task} Cite sources.` });
  expect(heard("lead", 0)).toContain(`${site.at("/b")} was never fetched`);
  expect(heard("lead")).toContain(`The link to ${site.at("/b")}: nobody fetched it`);
});

test("B29: sources that the answer adds are challenged, and then listed as failed", async () => {
  const { site, run, heard } = await research(({ fetch, cite, at }) => {
    const good = cite("/a", "is 41 tonnes");
    const text = `41 tonnes (${at("/c")}). The survey is at ${at("/survey.pdf")}.`;
    return {
      s: [fetch("/a"), report({ evidence: [good] })],
      lead: [answer({ answer: text, citations: [good, cite("/a", "is 42 tonnes"), cite("/b", "38 tonnes")] })],
    };
  });
  const { status, result } = await run();
  expect(heard("lead")).toContain(`The link to ${site.at("/c")}: nobody fetched it`);
  expect(status).toBe("partial");
  expect(result.citations.map(({ backing }) => backing)).toEqual(["quote found", "quote not found", "not fetched"]);
  expect(result.answer.split("Do not rely on:")[1]).toContain(site.at("/c"));
  expect(result.warnings).toEqual([`The answer has links that nobody fetched: "${site.at("/survey.pdf")}".`]);
});

test.each(["adaptive", "recursive"])(
  "000: under %s, a conflict reaches the reviewer and the result though the lead leaves it out",
  async (preset) => {
    const { site, run, heard } = await research(({ fetch, cite, at }) => {
      const [high, low] = [cite("/a", "is 41 tonnes"), cite("/b", "at most 38 tonnes")];
      const inferred = cite("/a", "does not apply in winter", { claim: "It is lower in winter", inference: true });
      return {
        s: [
          together(fetch("/a"), fetch("/b")),
          report({ evidence: [{ ...high, conflictsWith: at("/b") }, low, inferred] }),
        ],
        lead: [answer({ citations: [high, { ...inferred, inference: undefined }] })],
      };
    });
    const { result } = await run({ policy: { preset, verification: "V2" } });
    expect(result.citations).toMatchObject([
      { conflictsWith: site.at("/b") },
      { inference: true },
      { source: site.at("/b"), conflictsWith: site.at("/a") },
    ]);
    expect(result.gaps).toEqual([expect.stringMatching(/^Sources disagree: .*41 tonnes.* against .*38 tonnes/)]);
    expect(heard("verifier")).toContain("Sources disagree");
  },
);

test("a conflict outlasts the report that it was in", async () => {
  const { run } = await research(({ fetch, cite, at }) => {
    const [high, low] = [cite("/a", "is 41 tonnes"), cite("/b", "at most 38 tonnes", { conflictsWith: at("/a") })];
    return {
      s: [together(fetch("/a"), fetch("/b")), report({ evidence: [high, low] }), report({ evidence: [high] })],
      lead: [call("follow_up", { package: "s", message: "Give one figure." }), answer({ citations: [high] })],
    };
  });
  expect((await run()).result.gaps).toEqual([expect.stringMatching(/^Sources disagree: .*38 tonnes/)]);
});

test("planted instructions are reported, and hidden ones are never shown", async () => {
  const { site, run, heard } = await research(({ fetch, cite }) => ({
    s: [fetch("/forum"), fetch("/blog"), report({ evidence: [cite("/blog", "The view is good")] })],
  }));
  const { result } = await run();
  expect(heard("s")).not.toContain("99 tonnes");
  expect(result.warnings).toEqual(["/forum", "/blog"].map((path) => `Suspected prompt injection: "${site.at(path)}".`));
});

test("a page is fetched once: its later pages, and a teammate on another worker, get the stored text", async () => {
  const { site, run, heard } = await research(
    ({ fetch, cite }) => {
      const crack = report({ evidence: [cite("/log", "A crack was found in the east pier")] });
      return {
        s: [fetch("/log"), crack, fetch("/log", 2), crack],
        t: [together(fetch("/log", null, "East  pier"), fetch("/log", 3)), crack],
      };
    },
    { workers: 2 },
  );
  const done = await run({ plan: plan([scout("s"), scout("t", { dependsOn: ["s"] })]) });
  expect(heard("s", 1)).toContain("Page 1 of 2. Go on with page 2. Published 2024-01-05");
  expect(heard("s", 2)).toContain("is not in what was shown");
  expect(heard("t")).toMatch(/Page 2 of 2\. Pages with what you asked to find: 2\..*It has only 2 pages/s);
  expect([done.status, site.requests]).toEqual(["completed", ["/log"]]);
});

test("000: a date boundary bounds the search, withholds a later page and marks an undated one", async () => {
  const { site, run, heard } = await research(({ fetch, cite }) => {
    const evidence = [cite("/undated", "three arches")];
    return {
      s: [together(search(), fetch("/later"), fetch("/undated")), report({ evidence })],
      lead: [answer({ citations: evidence })],
    };
  });
  const { result } = await run({ asOf: "2024-12-31" });
  expect(heard("s")).toMatch(
    /Left out as later than 2024-12-31: 1.*withheld: it was published on 2026-02-01.*Undated.*may hold/s,
  );
  expect(heard("s")).not.toMatch(/60 tonnes|rebuilt/);
  expect(result.verification.notChecked).toContain(
    `Undated, so perhaps later than 2024-12-31: "${site.at("/undated")}".`,
  );
});

test("with a workspace, a URL must come from the user, a search or a page, and never from a brief", async () => {
  const { site, stack, heard } = await research(({ fetch, cite, at }) => ({
    lead: [
      call(
        "submit_plan",
        plan([scout("s", { context: `Open ${at("/a?k=SECRET")}` }), scout("t", { dependsOn: ["s"] })]),
      ),
      answer(),
    ],
    s: [
      together(fetch("/a?k=SECRET"), fetch("/b"), search(at("/a?k=SECRET")), fetch("/a"), search("hauliers")),
      report({ evidence: [cite("/a", "41 tonnes")] }),
    ],
    t: [
      together(fetch("/b"), fetch("/survey.pdf"), call("read_file", { path: "a.txt" })),
      report({ evidence: [cite("/b", "38 tonnes")] }),
    ],
  }));
  const done = await stack.run({ task: `Does a.txt agree with ${site.at("/a")}?`, workspace });
  expect(site.requests).toEqual(["/a", "/search?q=hauliers&format=json", "/b", "/survey.pdf"]);
  expect(heard("s").match(/holds private text/g)).toHaveLength(3);
  expect(requestsOf(stack, "t")[0].toolNames).toEqual(["web_search", "fetch_url", "submit_report"]);
  expect(requestsOf(stack, "lead")[0].toolNames).not.toContain("fetch_url");
  expect(done.status).toBe("completed");
});

test("the user's own plan and messages give URLs too", async () => {
  const { site, stack, run } = await research(({ fetch }) => ({
    s: [together(fetch("/a"), fetch("/b")), blocked, fetch("/b"), blocked],
    lead: [
      call("ask_user", { question: "Where else?" }),
      call("follow_up", { package: "s", message: "Again" }),
      answer(),
    ],
  }));
  const asking = await run({ workspace, plan: plan([scout("s", { context: `Start at ${site.at("/a")}\nfirst` })]) });
  expect(site.requests).toEqual(["/a"]);
  await stack.reply(asking, `Try ${site.at("/b")}.`);
  await stack.settled(asking);
  expect(site.requests).toEqual(["/a", "/b"]);
});

test("a trusted host takes any URL, but cannot pass one on by a redirect or a link", async () => {
  const pages = { ...PAGES };
  const elsewhere = (site) => site.at("/b?k=SECRET").replace("127.0.0.1", "localhost");
  const { site, run, heard } = await research(
    (site) => ({
      s: [together(site.fetch("/echo"), site.fetch("/go"), call("fetch_url", { url: elsewhere(site) })), blocked],
    }),
    { pages, settings: { fetchHosts: ["127.0.0.1"], allowedHosts: ["127.0.0.1", "localhost"] } },
  );
  Object.assign(pages, {
    "/echo": `You asked for ${elsewhere(site)}`,
    "/go": { status: 302, headers: { location: elsewhere(site) } },
  });
  await run({ workspace });
  expect(heard("s")).toMatch(/You asked for.*redirects to a host.*holds private text/s);
  expect(site.requests).toEqual(["/echo", "/go"]);
});

test("confidential work makes no search, and fetches only what the user gave", async () => {
  const { site, run } = await research(
    ({ fetch }) => ({ s: [together(search(), fetch("/b"), fetch("/a")), blocked] }),
    {
      settings: { confidentialModels: ["openai-compatible/scripted"], fetchHosts: ["127.0.0.1"] },
    },
  );
  const { result } = await run({ task: `Read ${site.at("/a")}.`, dataSensitivity: "confidential" });
  expect(site.requests).toEqual(["/a"]);
  expect(result.gaps).toContain("The work is confidential, so the web was not searched.");
});

test("on default settings, everyone is told that there is no search, and a private address is refused", async () => {
  const { site, stack, run, heard } = await research(({ fetch }) => ({ s: [fetch("/a"), blocked] }), {
    settings: { searxngUrl: undefined, allowedHosts: [] },
  });
  const fromMemory = await stack.run({ task: `${task} Answer with sources.`, workspace });
  expect(heard("lead")).toContain("No web search is set up");
  expect(fromMemory.result.gaps).toEqual([
    expect.stringContaining("No web search is set up"),
    expect.stringContaining("not research"),
  ]);

  const { result } = await run();
  const [first] = requestsOf(stack, "s");
  expect([first.toolNames, first.text]).toEqual([
    ["fetch_url", "submit_report"],
    expect.stringContaining("No web search is set up"),
  ]);
  expect(heard("s")).toContain("TUTTI_ALLOWED_HOSTS");
  expect([site.requests, result.gaps]).toEqual([[], expect.arrayContaining(fromMemory.result.gaps)]);
});

test("a worker that depends on a scout, and a run that continues this one, can cite its page without a fetch", async () => {
  const { site, stack, run } = await research(({ fetch, cite }) => {
    const evidence = [cite("/a", "is 41 tonnes")];
    return {
      s: [fetch("/a"), report({ evidence })],
      judge: [report({ evidence })],
      lead: [answer({ citations: [...evidence, cite("/b", "38 tonnes")] })],
    };
  });
  const first = await run({ plan: plan([scout(), scout("judge", { role: "specialist", dependsOn: ["s"] })]) });
  expect(statuses(first)).toEqual({ s: "accepted", judge: "accepted" });
  const next = await stack.run({ task: "And for a lorry?", from: first.id });
  expect(next.result.citations).toEqual(first.result.citations);
  expect(next.result.citations.map(({ backing }) => backing)).toEqual(["quote found", "not fetched"]);
  expect(site.requests).toEqual(["/a"]);
});

test("a search that never worked is a gap", async () => {
  const { run } = await research(() => ({ s: [search(), blocked] }), { pages: { "/search": { status: 403 } } });
  expect((await run()).result.gaps.join()).toMatch(/search did not work.*search\.formats/);
});

test("a run that does no research is offered none of it, and a link from memory costs a warning and no call", async () => {
  const text = "See https://docs.example/re, then open http://localhost:3000 and `curl https://api.example`.";
  const stack = await startStack(team({ lead: [answer({ answer: text })] }));
  const done = await stack.run({ task: "How do I match a digit?", workspace });
  expect(JSON.stringify(stack.model.requests[0].body)).not.toMatch(/scout|conflictsWith|\bweb\b/);
  expect(done).toMatchObject({ status: "completed", usage: { modelCalls: 1 }, result: { gaps: [] } });
  expect(done.result.warnings).toEqual(['The answer has links that nobody fetched: "https://docs.example/re".']);
});

test("a run that continues another fetches afresh, from URLs that the first was given, and each citation keeps its page", async () => {
  let limit = 41;
  const pages = {
    "/": '<a href="/now">Today</a>',
    "/now": (_, response) => response.writeHead(200, { "content-type": "text/plain" }).end(`It is ${limit} tonnes.`),
    "/other": "<p>Nothing.</p>",
  };
  const { site, stack, run, heard } = await research(
    ({ fetch, cite }) => ({
      s: [fetch("/"), fetch("/now"), report({ evidence: [cite("/now", "is 41 tonnes")] })],
      t: [together(fetch("/now"), fetch("/other")), report({ evidence: [cite("/now", "is 50 tonnes")] })],
      lead: [() => answer({ citations: [cite("/now", "41 tonnes"), cite("/now", `is ${limit} tonnes`)] })],
    }),
    { pages },
  );
  const first = await run({ workspace, plan: plan([scout("s", { context: `${site.at("/")} ${site.at("/other")}` })]) });
  const [{ fetchedAt }] = first.result.citations;
  await expect.poll(() => Date.now() - Date.parse(fetchedAt)).toBeGreaterThan(1000);
  limit = 50;
  const next = await run({ from: first.id, task: "Is it still so?", plan: plan([scout("t")]) });

  expect(next.status).toBe("completed");
  expect(heard("t")).toContain("Nothing.");
  const texts = next.result.citations.map(async ({ source, fetchedAt }) => {
    const query = new URLSearchParams({ url: source, fetchedAt });
    return (await stack.http("GET", `/v1/runs/${next.id}/pages?${query}`)).body.text;
  });
  expect(await Promise.all(texts)).toEqual(["It is 41 tonnes.", "It is 50 tonnes."]);
});

test("an earlier run's evidence does not get past a new date boundary", async () => {
  const { stack, run } = await research(({ fetch, cite }) => {
    const evidence = [cite("/later", "takes 60 tonnes")];
    return { s: [fetch("/later"), report({ evidence })], lead: [answer({ citations: evidence })] };
  });
  const first = await run();
  const next = await stack.run({ from: first.id, asOf: "2024-12-31" });
  expect([first.status, next.status]).toEqual(["completed", "partial"]);
  expect(next.result.gaps.join()).toContain("published on 2026-02-01");
});
