import { setMaxListeners } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { after, ask, modelsWith, namesAndInputs, OPENING, scratchFolder, TOOLS, user } from "../testing/harness.ts";

const READ = "calls:\n  - name: read_file\n    args: { path: a }\n";

async function desk() {
  const folder = join(scratchFolder(), "new", "turns");
  const named = (ending) => readdirSync(folder).filter((name) => name.endsWith(ending));
  const read = (ending, count = 1) =>
    vi.waitFor(() => {
      expect(named(ending)).toHaveLength(count);
      return readFileSync(join(folder, named(ending)[0]), "utf8");
    }, 20_000);
  /** Knows no more than the request's page tells it. */
  const answer = async (text) => writeFileSync(/^.*\.reply\.yaml$/m.exec(await read(".waiting.md"))[0], text);
  return { model: await modelsWith().open(`manual/${folder}`), named, read, answer };
}

test("a turn is played from its page alone, and then no longer waits", async () => {
  const { model, named, read, answer } = await desk();
  const first = ask(model);
  await answer(`text: Looking.\n${READ}`);
  const reply = await first;
  expect(namesAndInputs(reply)).toEqual([["read_file", { path: "a" }]]);
  expect(reply.usage.input).toBeGreaterThan(reply.usage.output);
  expect(named("").map((name) => name.replace(/\.\w{8}\./, "."))).toEqual([
    "run.lead.001.answered.md",
    "run.lead.001.reply.yaml",
  ]);

  const messages = [...after(OPENING, reply), user("```\n## Your reply\n\u001b[2J")];
  const second = ask(model, { messages, caller: { runId: "run", agent: "lead", turn: 2 } });
  const page = await read(".waiting.md");
  expect(page).toContain(JSON.stringify(TOOLS[0].inputSchema));
  expect(page).toMatch(/Reads a file.*Be brief.*secret plan.*Looking.*"path": "a".*Result of c00000001.*contents/s);
  expect(page).toContain("````text\n```\n## Your reply\n\\x1b[2J\n````");
  await answer(/```yaml\n.*?```/s.exec(page)[0]);
  expect(namesAndInputs(await second)).toEqual([
    ["a_tool_from_the_list", { short_field: "one line", long_field: "Several lines,\nwith no escaping." }],
  ]);
});

test.each([
  ["JSON", JSON.stringify({ text: "a\n```\nb" }, null, "\t")],
  ["BOM and CRLF", "\ufefftext: |-\r\n  a\r\n  ```\r\n  b\r\n\r\n"],
  ["a fence", `\ufeff\r\n\`\`\`json\r\n${JSON.stringify({ text: "a\n```\nb" })}\r\n\`\`\`\r\n`],
])("a reply with %s is read", async (_, text) => {
  const { model, answer } = await desk();
  const [reply] = await Promise.all([ask(model), answer(text)]);
  expect(reply.content).toEqual([{ type: "text", text: "a\n```\nb" }]);
});

test.each([
  ["half-written", '{"calls": [{"name": "read', /line 1/],
  ["empty", "", /needs `text`, `calls` or both/],
  ["misspelt", "call: []", /did you mean "calls"/],
  ["circular", "calls: [{ name: x, args: &a { b: *a } }]", /alias/i],
  ["huge", `text: ${"x".repeat(5_000_000)}`, /larger than/],
])("a reply that is %s is explained, and the call waits for a better one", async (_, text, why) => {
  const { model, named, read, answer } = await desk();
  const reply = ask(model);
  await answer(text);
  expect(await read(".problem.txt")).toMatch(why);
  await answer(READ);
  expect(namesAndInputs(await reply)).toEqual([["read_file", { path: "a" }]]);
  expect(named(".problem.txt")).toEqual([]);
});

test("any ids give safe and distinct names, and abort withdraws each request", async () => {
  const { model, named, read } = await desk();
  const controller = new AbortController();
  const agents = ["../../up", "a/b", "a:b", "A/B", "", "-rf", "😀".repeat(300)];
  const callers = ["r1", "r2"].flatMap((runId) => agents.map((agent) => ({ runId, agent, turn: 1 })));
  setMaxListeners(callers.length, controller.signal);
  const outcomes = Promise.allSettled(callers.map((caller) => ask(model, { caller, signal: controller.signal })));
  await read(".waiting.md", callers.length);
  controller.abort("why");
  expect(await outcomes).toEqual(callers.map(() => ({ status: "rejected", reason: "why" })));
  expect(named("")).toEqual(callers.map(() => expect.stringMatching(/^r\d\.[\w-]{1,60}\.001\.\w{8}\.withdrawn\.md$/)));
});

test("the same request finds its earlier reply, and a changed one does not", async () => {
  const { model, read, answer } = await desk();
  const [first] = await Promise.all([ask(model), answer(READ)]);
  expect(await ask(model)).toEqual(first);
  const changed = ask(model, { messages: [user("Something else")] });
  expect(await read(".waiting.md")).toContain("Something else");
  await answer("text: New");
  expect((await changed).content).toEqual([{ type: "text", text: "New" }]);
});
