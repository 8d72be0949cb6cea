import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { builder, CHECK, fix, project, sh, write } from "../support/builders.ts";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";
import { answer, explorer, never, plan, read, report, requestsOf, team, verdict } from "../support/team.ts";
import { asked, dataOf, explorers, firstThen, job, reviewed, roomFor, solo, together } from "./scenes.ts";

const WINDOW = 8000;
const configured = {
  window: WINDOW,
  settings: { modelLimits: { "openai-compatible/scripted": { contextWindow: WINDOW } } },
};

const lines = (count, name = "fact") =>
  Array.from({ length: count }, (_, index) => `The ${name} number ${index + 1} is ${(index + 1) * 7} exactly.`).join(
    "\n",
  );
const withFile = (text) => ({ workspace: { files: { "long.txt": text } } });
const pointerIn = (text) => JSON.parse(/\[Hidden for room: read_file (\{.*?\})\]/.exec(text)?.[1] ?? "null");
const lastResult = ({ messages }) => messages.at(-1).content;

/** Replies in order. A compaction can drop turns, so they cannot be counted from the request. */
function inOrder(...replies) {
  let next = 0;
  return (request) => {
    const reply = replies[Math.min(next++, replies.length - 1)];
    return typeof reply === "function" ? reply(request) : reply;
  };
}

/** Reads a file to its end by doing as each result says. */
const readsOn = (path, then) =>
  firstThen(read(path), (request) => {
    const offset = /Go on with offset (\d+)/.exec(lastResult(request))?.[1];
    const next = pointerIn(lastResult(request)) ?? (offset && { path, offset });
    return next ? call("read_file", next) : then(request);
  });

/** Refuses what is too large without saying what would fit. */
const bareRefusal = (script, refused) => (request) => {
  if (JSON.stringify(request.body).length / 4 + request.body.max_tokens <= WINDOW) return script(request);
  refused.push(request);
  return { status: 400, body: { error: { code: "context_length_exceeded" } } };
};

test.each([
  ["is configured", (script) => startStack(script, configured), 0],
  ["is named by a 400", (script) => startStack(script, { window: WINDOW }), 1],
  ["is only hinted at by a 400", (script, refused) => startStack(bareRefusal(script, refused)), 12],
])("B11 seven long reports reach the lead in parts, when the window %s", async (_, start, mostRefusals) => {
  const long = (request) => report({ result: `${lines(800, /<(p\d)>/.exec(request.text)[1])}\nThe last word.` });
  const citations = [{ claim: "It ends", source: "report of p7", quote: "The p7 number 790 is 5530 exactly." }];
  const lead = inOrder(call("read_file", { path: "@report/p7", offset: 790 }), answer({ citations }));
  const refused = [];
  const stack = await start(team({ lead, worker: [read(), long] }), refused);
  const run = await stack.run(job(explorers(7), { caps: roomFor(7), policy: reviewed }));

  expect(run).toMatchObject({
    status: "completed",
    result: { verdict: "pass", citations: [{ source: "report of p7" }] },
  });
  const [first, second] = requestsOf(stack, "lead").filter((request) => !refused.includes(request));
  expect(first.text).toContain("What is the limit?");
  expect(second.lastText).toContain("The last word.");
  expect(refused.length + stack.model.rejections.length).toBeLessThanOrEqual(mostRefusals);
  expect(stack.model.requests.length - refused.length).toBeLessThanOrEqual(20);
});

test("B11 an output of 5 MB is shown by its ends, and any line of it can be read and cited", async () => {
  const command = "seq 1 750000; echo all done";
  const evidence = [{ claim: "It counts", source: command, quote: "400001\n400002" }];
  const page = (request) => call("read_file", { path: /"(@output\/\d+)"/.exec(request.lastText)[1], offset: 400_000 });
  const stack = await startStack(team({ a: inOrder(sh(command), page, report({ evidence })) }), configured);
  const run = await stack.run(solo());

  expect(run.status).toBe("completed");
  const [, ran, paged] = requestsOf(stack, "a");
  expect(ran.lastText).toMatch(/^<tutti-data>\n1\n2\n[\s\S]*all done\n<\/tutti-data>\nExit code 0/);
  expect(paged.lastText).toMatch(/^<tutti-data>\n400000\n400001\n/);
  expect(await dataOf(stack, run, "package.challenged")).toEqual([]);
  expect(stack.model.rejections).toEqual([]);
});

test("a long file is read to its end with no line lost, and what has been hidden since still backs a quote", async () => {
  const evidence = [{ claim: "The first", source: "long.txt:1", quote: "The fact number 1 is 7 exactly." }];
  const stack = await startStack(team({ a: readsOn("long.txt", () => report({ evidence })) }), configured);
  const run = await stack.run(
    job([explorer("a", { forEach: "*.txt" })], withFile(lines(160).replaceAll(".", ". ".repeat(3)))),
  );
  expect(run).toMatchObject({ status: "completed", result: { coverage: { read: 1, partly: 0, unread: 0 } } });

  stack.model.setScript(team({ a: readsOn("long.txt", () => report({ evidence })) }));
  stack.model.requests.length = 0;
  const longer = await stack.run(solo(withFile(lines(1500))));
  expect(longer.status).toBe("completed");
  const requests = requestsOf(stack, "a");
  const numbers = requests.slice(1).flatMap((request) =>
    lastResult(request)
      .match(/^\d+(?=\t)/gm)
      .map(Number),
  );
  expect(numbers).toEqual(Array.from({ length: 1500 }, (_, index) => index + 1));
  expect(requests.at(-1).text).not.toContain(evidence[0].quote);
  expect(requests.at(-1).text).toContain("Objective <a>");
  expect(await dataOf(stack, longer, "package.challenged")).toEqual([]);

  const compactions = await dataOf(stack, longer, "context.compacted");
  const rewrites = requests.slice(1).filter(({ messages }, index) => {
    const before = requests[index].messages;
    return JSON.stringify(messages.slice(0, before.length)) !== JSON.stringify(before);
  });
  expect(rewrites).toHaveLength(compactions.length);
  expect(compactions.length).toBeLessThan(requests.length / 2);
  for (const { tokensBefore, tokensAfter } of compactions) expect(tokensAfter).toBeLessThan(tokensBefore * 0.8);
  expect(stack.model.rejections).toEqual([]);
});

test("lines that were cut before they were shown back nothing, and neither do the agent's own words", async () => {
  const unseen = { claim: "Far down", source: "long.txt:400", quote: "The fact number 400 is 2800 exactly." };
  const own = { claim: "Said so", source: "read_file @history/1", quote: "The moon is cheese" };
  const a = inOrder(
    { ...read("long.txt"), content: "The moon is cheese." },
    read("@history/1"),
    report({ evidence: [unseen, own] }),
    report(),
  );
  const stack = await startStack(team({ a }), configured);
  const run = await stack.run(solo(withFile(lines(450))));

  expect(requestsOf(stack, "a")[2].lastText).toContain("The moon is cheese");
  const [{ claims }] = await dataOf(stack, run, "package.challenged");
  expect(claims.map(({ claim }) => claim)).toEqual(["Far down", "Said so"]);
});

test("B20 signed reasoning goes back only with the history that it signed, also after a takeover", async () => {
  const sign = (messages) => `signed ${createHash("sha256").update(JSON.stringify(messages)).digest("hex")}`;
  const reader = readsOn("long.txt", () => report());
  const hangsAfterCompaction = firstThen(never, (request) => ({
    ...reader(request),
    reasoning: sign(request.messages),
  }));
  let checked = 0;
  const a = (request) => {
    for (const [index, { reasoning_content: signature }] of request.messages.entries()) {
      if (signature && ++checked) expect(signature).toBe(sign(request.messages.slice(0, index)));
    }
    if (request.text.includes("were hidden for room")) return hangsAfterCompaction(request);
    return { ...reader(request), reasoning: sign(request.messages) };
  };
  const stack = await startStack(team({ a }), { ...configured, processes: ["worker"] });
  const run = await stack.submit(solo(withFile(lines(900))));
  await expect.poll(() => requestsOf(stack, "a").at(-1)?.text).toContain("were hidden for room");
  const { length } = requestsOf(stack, "a");
  await stack.workers[0].signal("SIGKILL");
  await stack.add("worker");
  await asked(stack, "a", length + 1);

  expect((await stack.settled(run)).status).toBe("completed");
  const [before, compacted, resumed] = requestsOf(stack, "a").slice(length - 2);
  const signatures = ({ messages }) => messages.filter((message) => message.reasoning_content);
  expect(signatures(before)).not.toEqual([]);
  expect(signatures(compacted)).toEqual([]);
  expect(resumed.body).toEqual(compacted.body);
  expect(checked).toBeGreaterThan(length);
  expect(stack.model.rejections).toEqual([]);
});

test.each([
  ["configured", configured, 0],
  ["learned", { window: WINDOW }, 3],
])("a lead, a builder and a reviewer do a long task with a large diff in a %s window", async (_, options, refusals) => {
  const task = `Fix the tests.\n${lines(1200, "rule")}\nThat is all of the task.`;
  const lead = inOrder(call("submit_plan", plan([builder("a")])), read("@diff"), answer());
  const a = inOrder(write("notes.txt", lines(1500, "note")), sh(CHECK), fix, read("notes.txt"), sh(CHECK), report());
  const verifier = inOrder((request) => call("read_file", pointerIn(request.text)), read("notes.txt"), verdict());
  const stack = await startStack(team({ lead, a, verifier }), options);
  const run = await stack.run({ task, workspace: project, checks: [CHECK], policy: reviewed });

  expect(run).toMatchObject({ status: "completed", result: { verdict: "pass", checks: [{ passed: true }] } });
  for (const { text } of [...requestsOf(stack, "lead"), ...requestsOf(stack, "verifier")])
    expect(text).toMatch(/Fix the tests\.[\s\S]*That is all of the task\./);
  const [review, readOn] = requestsOf(stack, "verifier");
  expect(review.text).toMatch(/The answer\.[\s\S]*The note number 1 is/);
  const lastRule = Number(/rule number (\d+) is \d+ exactly\.\n\[Hidden/.exec(review.text)[1]);
  expect(readOn.lastText).toContain(`<tutti-data>\nThe rule number ${lastRule + 1} is`);
  // Each service finds the window out once.
  expect(stack.model.rejections).toHaveLength(refusals);
});

test("a lead with no workspace is given read_file for the part of its task that did not fit", async () => {
  const citations = [{ claim: "A rule", source: "task", quote: "The rule number 600 is 4200 exactly." }];
  const lead = inOrder(
    (request) => call("read_file", { ...pointerIn(request.text), offset: 590 }),
    answer({ citations }),
  );
  const stack = await startStack(team({ lead }), configured);
  const run = await stack.run({ task: lines(1200, "rule") });
  expect(run).toMatchObject({ status: "completed", result: { citations: [{ backing: "quote found" }] } });
  expect(stack.model.requests).toHaveLength(2);
});

test("an agent goes on through more steps, and more calls at once, than its window can name", async () => {
  const step = (offset) => call("read_file", { path: "long.txt", offset, limit: 2 });
  const steps = Array.from({ length: 45 }, (_, index) => ({ ...step(index + 1), content: lines(5, "thought") }));
  const burst = together(...Array.from({ length: 70 }, (_, index) => step(index + 100)));
  const stack = await startStack(team({ a: inOrder(...steps, burst, read("@history"), report()) }), configured);
  const run = await stack.run(solo({ ...withFile(lines(200)), caps: { turns: 60 } }));

  expect(run.status).toBe("completed");
  expect(requestsOf(stack, "a").at(-2).text).toContain("Make fewer calls at once.");
  expect(requestsOf(stack, "a").at(-1).lastText).toContain('@history/2 read_file "long.txt"');
  expect(stack.model.rejections).toEqual([]);
});

test("a window that cannot hold the lead's instructions fails the run, and says so", async () => {
  const stack = await startStack(team(), { window: 1200 });
  const run = await stack.run({ task: "Say hello" });
  expect(run.status).toBe("failed");
  expect(run.error.message).toMatch(/maximum context length is 1200.*no room to work in/);
  expect(stack.model.rejections).toHaveLength(1);
});

test("one very long line is read to its end, column by column", async () => {
  const line = Array.from({ length: 9000 }, (_, index) => index).join(",");
  const stack = await startStack(team({ a: readsOn("long.txt", () => report()) }), configured);
  await stack.run(solo(withFile(line)));
  const pieces = requestsOf(stack, "a")
    .slice(1)
    .map((request) => /^1\t(.*)$/m.exec(lastResult(request))[1]);
  expect(pieces.length).toBeGreaterThan(2);
  expect(pieces.join("")).toBe(line);
});

test("a builder cannot write a hidden secret's placeholder over the secret", async () => {
  const files = { "conf.txt": `token: tutti_key_${"ab".repeat(24)}\nport: 1\n` };
  const a = [read("conf.txt"), write("conf.txt", "token: [secret]\nport: 2\n"), report({ status: "partial" })];
  const stack = await startStack(team({ a }));
  await stack.run(job([builder("a")], { workspace: { files } }));
  const [, shown, refused] = requestsOf(stack, "a");
  expect(shown.lastText).toContain("1\ttoken: [secret]\n2\tport: 1");
  expect(refused.lastText).toContain("Nothing was changed");
});

test("a window that one tenant's request has taught is not held against another's", async () => {
  const refusal = { status: 413, body: { error: { message: "Request too large" } } };
  const stack = await startStack(team({ lead: firstThen(refusal, answer()) }));
  await stack.run({ task: "Say" });
  const task = `${"Start. ".repeat(3000)}MIDDLE${" End.".repeat(4000)}`;
  for (const api of [stack, await stack.tenant("other")]) await api.run({ task });
  expect(stack.model.requests.slice(-2).map(({ text }) => text.includes("MIDDLE"))).toEqual([false, true]);
});
