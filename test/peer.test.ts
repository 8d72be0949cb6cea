import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { builder, CHECK, changed, patched, project } from "./support/builders.ts";
import { call } from "./support/scripted-model.ts";
import { startStack } from "./support/stack.ts";
import { answer, explorer, plan, requestsOf, team } from "./support/team.ts";

const FIX = "sed 's/a - b/a + b/' src/add.js > $TMPDIR/add.js; cp $TMPDIR/add.js src/add.js";
const KEY = "made-up-key-0123";
const says = (event) => `echo '${JSON.stringify(event)}'`;

/** The first package takes the only worker's seat, so `pkg` goes to the peer. */
const job = (pkg, more = {}) => ({
  task: "Fix the tests",
  workspace: project,
  policy: { preset: "gated", verification: "V1", followUps: 0, whenStuck: "report" },
  caps: { agents: 1 },
  plan: plan([explorer("seated"), pkg]),
  ...more,
});
const building = (more) => job(builder("p", ["src/add.js", "src/new.js"]), { checks: [CHECK], ...more });
const withPeer = (peerCommand, settings = {}, parts = {}, options = {}) =>
  startStack(team(parts), { settings: { peerCommand, ...settings }, ...options });
const peerOf = (run) => run.packages.find(({ id }) => id === "p");
const spendOf = (run) => run.usage.byAgent.find(({ model }) => model === "peer");
const toldLead = (stack) => requestsOf(stack, "lead").at(-1).text;

function setVariables(variables) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
}

/** A peer that calls in, and then hangs for as long as it lives. */
async function hangingPeer() {
  const calls = [];
  const server = createServer((socket) => calls.push(socket.on("error", () => {}).resume()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { calls, command: `cat < /dev/tcp/127.0.0.1/${server.address().port}` };
}

test("the peer's spend counts against the tenant's day, and it is not started without room for its reserve", async () => {
  const result = says({ type: "result", result: "Mended.", total_cost_usd: 0.75 });
  const prices = { "openai-compatible/scripted": { input: 0, output: 0 } };
  const stack = await withPeer(`${FIX}; ${result}`, { prices, dailyUsd: 2, peerReserve: { tokens: 1000, usd: 1.5 } });
  const first = await stack.run(building());
  expect(first.status).toBe("completed");
  expect((await stack.http("GET", "/v1/spend")).body.usd).toBe(first.usage.usd + (first.usage.forfeitedUsd ?? 0));

  const second = await stack.run(building());
  expect(second.waiting).toMatchObject({
    message: expect.stringContaining("daily cap of $2"),
    until: expect.any(String),
  });
  expect(spendOf(second)).toBeUndefined();
});

test("002: a package past the seats goes to the peer, with its usage counted and no receipts", async () => {
  const modelUsage = {
    m: { inputTokens: 900, outputTokens: 70, cacheReadInputTokens: 100, cacheCreationInputTokens: 0 },
  };
  const stack = await withPeer(
    `${FIX}; ${says({ type: "result", result: "Mended.", total_cost_usd: 0.25, modelUsage })}`,
  );
  const run = await stack.run(building());

  expect(run.status).toBe("completed");
  expect(peerOf(run)).toMatchObject({ byPeer: true, status: "accepted" });
  expect(readFileSync(join(await patched(stack, run), "src/add.js"), "utf8")).toContain("a + b");
  expect(spendOf(run)).toMatchObject({ modelCalls: 1, inputTokens: 1000, outputTokens: 70, usd: 0.25 });
  expect(spendOf(run).forfeitedTokens).toBeUndefined();
  expect(JSON.stringify(run.result.warnings)).toContain("no receipts");
  expect(requestsOf(stack, "p")).toEqual([]);
});

test("002: the peer gets the brief as text, an empty HOME, and only what the operator names", async () => {
  const folder = mkdtempSync(join(tmpdir(), "tutti-peer-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "note"), "readable");
  setVariables({ PEER_KEY: KEY, FOR_SETUP: "for setup only", UNNAMED: "not named" });
  const probes = [
    'cmp - "$TUTTI_BRIEF_FILE" && grep -o "Objective.*" "$TUTTI_BRIEF_FILE"',
    'echo "home=[$(ls -A ~)] key=$PEER_KEY others=[$FOR_SETUP$UNNAMED]"',
    `echo "note=$(cat ${folder}/note)"; touch ${folder}/note || echo read-only`,
  ];
  const settings = { peerVariables: ["PEER_KEY"], setupVariables: ["FOR_SETUP"], peerPaths: [folder] };
  const stack = await withPeer(probes.join("\n"), settings);
  const run = await stack.run(job(explorer("p", { objective: "Objective '; $(exit 3) `exit 4`" })));

  expect(toldLead(stack)).toContain("`exit 4`\nhome=[] key=[PEER_KEY] others=[]\nnote=readable\nread-only");
  expect(JSON.stringify([run, await stack.events(run)])).not.toContain(KEY);
});

test("002: a reading role's peer changes nothing, and one that gives no usage forfeits its reservation", async () => {
  const stack = await withPeer(`${FIX}; echo Found it.`, { peerReserve: { tokens: 5000, usd: 0.5 } });
  const run = await stack.run(job(explorer("p")));

  expect(peerOf(run).status).toBe("accepted");
  expect(run.result.changes ?? []).toEqual([]);
  expect(spendOf(run)).toMatchObject({ forfeitedTokens: 5000, forfeitedUsd: 0.5 });
});

test("002: a peer that gives tokens but no cost forfeits only the dollars", async () => {
  const message = says({ type: "item.completed", item: { type: "agent_message", text: "Thought it through." } });
  const stack = await withPeer(
    `${message}; ${says({ type: "turn.completed", usage: { input_tokens: 9, output_tokens: 2 } })}`,
  );
  const run = await stack.run(job(explorer("p")));

  expect(toldLead(stack)).toContain("Thought it through.");
  expect(spendOf(run)).toMatchObject({ inputTokens: 9, outputTokens: 2, forfeitedUsd: 1 });
  expect(spendOf(run).forfeitedTokens).toBeUndefined();
});

test("002: the write set is enforced on the peer's diff, and a follow-up starts from its earlier edits", async () => {
  setVariables({ PEER_KEY: KEY });
  const first = `${FIX}; echo x > src/name.js; echo x > stray.txt; echo $PEER_KEY > src/new.js; echo First go.`;
  const second = 'grep -q "First go" && grep -q "a + b" src/add.js && echo new > src/new.js && echo Second go.';
  const lead = [call("follow_up", { package: "p", message: "Once more" }), answer()];
  const command = `if grep -q "Once more" "$TUTTI_BRIEF_FILE"; then ${second}; else ${first}; fi`;
  const stack = await withPeer(command, { peerVariables: ["PEER_KEY"] }, { lead });
  const run = await stack.run(building({ policy: { preset: "gated", verification: "V1", followUps: 1 } }));

  expect(toldLead(stack)).toContain('The peer changed "src/name.js", which it may not change');
  expect(toldLead(stack)).toContain('one of its keys into "src/new.js"');
  expect(changed(run)).toEqual(["src/add.js", "src/new.js"]);
  expect(readFileSync(join(await patched(stack, run), "src/new.js"), "utf8")).toBe("new\n");
  expect(spendOf(run).modelCalls).toBe(2);
});

test.each([
  ["prints nothing", FIX, {}, "printed no report"],
  ["exits with an error", `${FIX}; echo Done; echo "bad $PEER_KEY" >&2; exit 3`, {}, "exit code 3: bad [PEER_KEY]"],
  ["runs out of time", "sleep 600", { peerSeconds: 0.5 }, "TUTTI_PEER_SECONDS"],
  ["was to build, and changed nothing", "echo All done.", {}, "changed nothing"],
  ["does not fit the caps", `${FIX}; echo Done`, { peerReserve: { usd: 9000 } }, "does not fit"],
])("002: a peer that %s is not accepted", async (_, command, settings, cause) => {
  setVariables({ PEER_KEY: KEY });
  const stack = await withPeer(command, { peerVariables: ["PEER_KEY"], ...settings });
  const run = await stack.run(building());

  expect(peerOf(run).status).not.toBe("accepted");
  expect(toldLead(stack)).toContain(cause);
  expect(run.result?.changes ?? []).toEqual([]);
});

test.each(["PARTIAL: half of it", "**Status:** blocked"])("002: a peer that says %s is not accepted", async (words) => {
  const stack = await withPeer(`echo '${words}'`);
  const run = await stack.run(job(explorer("p")));

  expect(toldLead(stack)).toContain(words);
  expect(peerOf(run).status).not.toBe("accepted");
});

test("002: cancelling the run ends its peer", async () => {
  const { calls, command } = await hangingPeer();
  const stack = await withPeer(command);
  const run = await stack.submit(job(explorer("p")));
  await expect.poll(() => calls.length).toBe(1);
  await stack.cancel(run);

  await expect.poll(() => calls[0].closed).toBe(true);
});

test("002: a peer whose worker dies is not started again", async () => {
  const { calls, command } = await hangingPeer();
  const stack = await withPeer(command, {}, {}, { processes: ["worker"] });
  const submitted = await stack.submit(job(explorer("p")));
  await expect.poll(() => calls.length).toBe(1);
  await stack.workers[0].signal("SIGKILL");
  await stack.add("worker");
  const run = await stack.settled(submitted);

  expect(peerOf(run).detail).toContain("not started twice");
  expect(calls).toHaveLength(1);
  expect(spendOf(run)).toMatchObject({ modelCalls: 1, forfeitedTokens: 200_000 });
});

test("003: once the work is called confidential, the peer's package is followed up without the peer", async () => {
  const packages = [explorer("seated"), explorer("p"), explorer("more", { byLead: true })];
  const lead = [
    call("submit_plan", plan(packages, { assessment: { dataSensitivity: "confidential" } })),
    call("follow_up", { package: "p", message: "Now read the personal data" }),
    answer(),
  ];
  const stack = await withPeer("echo Found it.", { confidentialModels: ["openai-compatible/private"] }, { lead });
  const run = await stack.run(job(explorer("p"), { policy: { preset: "gated", verification: "V1", memory: false } }));
  expect(spendOf(run).modelCalls).toBe(1);
  expect(requestsOf(stack, "p")[0]).toMatchObject({ model: "private", text: expect.stringContaining("personal data") });
});

test("only a key that may use the worker's network gets the peer, and another's package is a pass", async () => {
  const stack = await withPeer("echo Seen.");
  const plain = await (await stack.tenant("owl")).run(job(explorer("p")));
  expect([plain.status, spendOf(plain)]).toEqual(["completed", undefined]);
  const trusted = await stack.tenant("fox", { scopes: ["read", "write", "setup"] });
  expect(spendOf(await trusted.run(job(explorer("p"))))).toBeDefined();
});
