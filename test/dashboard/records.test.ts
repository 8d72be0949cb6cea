import { Client } from "@tutti/client";
import { expect, onTestFinished, test } from "vitest";
import { call } from "../support/scripted-model.ts";
import { PAGES, serveSite } from "../support/site.ts";
import { startStack } from "../support/stack.ts";
import { answer, explorer, never, plan, read, report, team, workspace } from "../support/team.ts";
import { shopRequest, shopScript } from "./shop.ts";

const cited = ({ receipt }) => receipt.lines.filter((line) => line.cited).map(({ number }) => number);

test("each claim leads to the call that backs it, a teammate's too, or says why nothing does", async () => {
  const stack = await startStack(shopScript);
  const client = new Client(stack);
  const { id, status } = await stack.run(shopRequest);
  expect(status).toBe("completed");

  const claims = await client.claims(id);
  expect(claims).toMatchObject([
    { backing: "quote found", receipt: { agent: "explorer:retries", tool: "read_file", target: "src/retry.js" } },
    { backing: "quote found", receipt: { agent: "explorer:gateway", tool: "read_file", target: "src/gateway.js" } },
    { backing: "source seen", receipt: { agent: "builder:fix", tool: "run_command" } },
  ]);
  expect(claims.slice(0, 2).map(cited)).toEqual([[7], [5]]);

  const gateway = await client.record(id, "explorer:gateway");
  expect(gateway.steps[0]).toMatchObject({ kind: "told", text: expect.stringContaining("Objective <gateway>") });
  expect(gateway.steps.find(({ step }) => step === claims[1].receipt.step)).toMatchObject({
    text: expect.stringContaining("const charged = new Map()"),
    call: { tool: "read_file", input: '{"path":"src/gateway.js"}', outcome: "ok" },
  });
  expect(gateway.handIns.map(({ claims }) => claims.map(({ backing, reason }) => reason ?? backing))).toEqual([
    ["quote found", expect.stringContaining('the quote "KEY_TTL = 24" is not in')],
    ["quote found"],
  ]);

  const { steps, handIns } = await client.record(id, "builder:fix");
  const runs = steps.filter(({ call }) => call?.tool === "run_command");
  expect(runs.map(({ call }) => call.outcome)).toEqual(["failed", "ok"]);
  expect(handIns[0].claims).toMatchObject([{ backing: "command ran", receipt: { step: runs[1].step } }]);
  await expect(client.record(id, "nobody")).rejects.toMatchObject({ status: 404, code: "no_record" });
});

test("a receipt is the page that holds the quote, however many reports passed it on, and long output is cut", async () => {
  const long = Array.from({ length: 400 }, (_, line) => `Line ${line + 1} of the long file.`).join("\n");
  const evidence = [
    { claim: "It goes on", source: "long.txt", quote: "Line 120 of the long file." },
    { claim: "It is absent", source: "search zebra" },
  ];
  const page = (offset) => call("read_file", { path: "long.txt", offset, limit: 200 });
  const stack = await startStack(
    team({
      first: [page(1), page(201), call("search", { pattern: "zebra" }), report({ evidence })],
      second: [read(), report({ evidence })],
      lead: [answer({ citations: [...evidence, { claim: "Made up", source: "b.txt", quote: "never there" }] })],
    }),
  );
  const client = new Client(stack);
  const { id } = await stack.run({
    task: "Explain",
    workspace: { files: { ...workspace.files, "long.txt": long } },
    plan: plan([explorer("first"), explorer("second", { dependsOn: ["first"] })]),
  });

  const claims = await client.claims(id);
  expect(claims).toMatchObject([
    { receipt: { agent: "explorer:first", tool: "read_file" } },
    { receipt: { agent: "explorer:first", tool: "search" } },
    { claim: "Made up", backing: "unbacked", reason: expect.stringContaining("b.txt") },
  ]);
  expect(cited(claims[0])).toEqual([120]);
  expect((await client.record(id, "explorer:second")).handIns[0].claims[0].receipt).toEqual(claims[0].receipt);

  const { step } = claims[0].receipt;
  const preview = (await client.record(id, "explorer:first")).steps.find((each) => each.step === step);
  expect(preview).toMatchObject({ cut: true, text: expect.not.stringContaining("Line 200 ") });
  expect((await client.record(id, "explorer:first", { step })).steps).toMatchObject([
    { text: expect.stringContaining("Line 200 ") },
  ]);
});

test("a web citation leads to the fetch and the line, through a redirect and a link, and a failed one is listed once", async () => {
  const site = await serveSite(PAGES);
  onTestFinished(site.close);
  const url = `${site.url}/old`;
  const evidence = [{ claim: "It carries 41 tonnes", source: url, quote: "The load limit is 41 tonnes" }];
  const citations = [...evidence, { claim: "It is closed", source: `${site.url}/none` }];
  const script = team({ worker: [call("fetch_url", { url }), report({ evidence })], lead: [answer({ citations })] });
  const stack = await startStack(script, { settings: { allowedHosts: ["127.0.0.1"] }, processes: ["worker"] });
  const { id } = await stack.run({ task: `Read ${url}`, plan: plan([explorer("s", { role: "scout" })]) });

  const claims = await new Client(stack).claims(id);
  expect(claims).toMatchObject([{ receipt: { agent: "scout:s", tool: "fetch_url" } }, { backing: "not fetched" }]);
  expect(claims[0].receipt.lines.filter((line) => line.cited)).toMatchObject([
    { text: expect.stringContaining("is 41 tonnes") },
  ]);
});

test("records and receipts of a run that hides its routing need the full view, and that needs its scope", async () => {
  const citations = [
    { claim: "It is 41", source: "a.txt", quote: "The limit is 41." },
    { claim: "The explorer secret-part says so", source: "b.txt", quote: "never there" },
  ];
  const stack = await startStack(team({ lead: [answer({ citations })] }));
  const [plain, trusted] = await Promise.all(
    [undefined, ["read", "routing"]].map((scopes) => stack.tenant("owl", { scopes })),
  );
  const { id } = await plain.run({
    task: "Hello",
    workspace,
    policy: "recursive",
    plan: plan([explorer("secret-part")]),
  });
  const claims = await new Client(trusted).claims(id);
  expect(claims.map(({ backing }) => backing)).toEqual(["quote found", "unbacked"]);
  expect(JSON.stringify(claims)).not.toMatch(/receipt|explorer|secret-part/);
  expect((await plain.http("GET", `/v1/runs/${id}/claims?view=full`)).body.code).toBe("missing_scope");
  for (const path of [`/v1/runs/${id}/record?agent=lead`, `/v1/runs/${id}/record?agent=x`]) {
    expect((await trusted.http("GET", path)).body.code).toBe("routing_hidden");
    expect((await plain.http("GET", `${path}&view=full`)).body.code).toBe("missing_scope");
  }
  const { handIns } = await new Client(trusted).record(id, "lead", { view: "full" });
  expect(handIns[0].claims[0].receipt.agent).toBe("explorer:secret-part");
});

test("runs are filtered by status and by words, and a filter's pages miss none", async () => {
  const stack = await startStack((request) => (request.text.includes("Hang") ? never() : answer()));
  const client = new Client(stack);
  for (const task of ["Red apple", "Green apple", "Red pear"]) await stack.run({ task, metadata: { Team: task[0] } });
  await stack.submit({ task: "Hang red" });
  await (await stack.tenant("fox")).run({ task: "Red fox" });
  const titles = async (filter) => (await client.list(filter)).runs.map(({ title }) => title);

  expect(await titles({ search: " RED " })).toEqual(["Hang red", "Red pear", "Red apple"]);
  expect(await titles({ search: "apple team=g" })).toEqual(["Green apple"]);
  expect(await titles({ search: ".*" })).toEqual([]);
  expect(await titles({ status: ["queued", "running"] })).toEqual(["Hang red"]);
  const filter = { status: ["completed"], search: "red", limit: 1 };
  const { next } = await client.list(filter);
  expect(await client.list({ ...filter, cursor: next })).toMatchObject({ runs: [{ title: "Red apple" }], next: null });
  expect((await stack.http("GET", "/v1/runs?status=done")).body.errors[0].field).toMatch(/^status/);
});
