import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@tutti/client";
import { Run } from "@tutti/contract";
import { snapshotFolder, uploadSnapshot } from "@tutti/workspace/folder";
import { expect, test } from "vitest";
import { folderWith } from "../packages/workspace/src/testing/folders.ts";
import { audit, auditOf, auditors, batchOf, diligent, fileName, manyFiles, readAll } from "./support/audit.ts";
import { edit, patched, together, write } from "./support/builders.ts";
import { call } from "./support/scripted-model.ts";
import { startStack } from "./support/stack.ts";
import { answer, explorer, plan, read, report, requestsOf, statuses } from "./support/team.ts";

const firstTurns = (stack) => requestsOf(stack, "worker").filter(({ turn }) => turn === 1);
const inTurn =
  (...replies) =>
  ({ turn }) =>
    replies[turn - 1] ?? replies.at(-1);
const has = (request, number) => batchOf(request).includes(fileName(number));

test("three seats go through 200 files, each batch in a fresh context, and the lead is woken once", async () => {
  const lead = inTurn(call("submit_plan", plan([audit()])), answer());
  const stack = await startStack(auditors((request) => ({ ...diligent(request), delayMs: 30 }), lead));
  const run = Run.parse(await stack.run({ task: "Audit the files", workspace: manyFiles(200, { "README.md": "x" }) }));

  expect(run).toMatchObject({ status: "completed", usage: { agents: 3, modelCalls: 2 + 8 * 2 } });
  expect(run.result.coverage).toMatchObject({ read: 200, partly: 0, unread: 0 });
  expect(firstTurns(stack).flatMap(batchOf).sort()).toEqual(Object.keys(manyFiles(200).files));
  expect(firstTurns(stack).every(({ body }) => body.messages.length === 2)).toBe(true);
  expect(stack.model.mostInFlight).toBeLessThanOrEqual(3);
  expect(requestsOf(stack, "lead").at(-1).text).toContain("Of 200 files, 200 read in full");
  expect(requestsOf(stack, "lead").at(-1).text).toContain(`Clean from ${fileName(175)}`);
});

test("batches keep to the seats that are free, whatever the concurrency", async () => {
  const stack = await startStack(auditors((request) => ({ ...diligent(request), delayMs: 30 })));
  const run = await stack.run(auditOf(manyFiles(100), {}, { caps: { agents: 2, concurrency: 8 } }));
  expect(run).toMatchObject({ status: "completed", usage: { agents: 1 } });
  expect(stack.model.mostInFlight).toBe(1);
});

test("B30: workers that read 40 of 200 files and report all clean leave the run partial, with the true count", async () => {
  const long = "// line\n".repeat(3000);
  const workspace = manyFiles(198, { "src/binary.js": "\0\0\0", "src/z-long.js": long });
  const opened = new Set([...Array.from({ length: 40 }, (_, n) => fileName(n * 4)), "src/z-long.js"]);
  const lazy = (request) => {
    const some = batchOf(request).filter((path) => opened.has(path));
    return request.turn === 1 && some.length > 0 ? readAll(some) : report({ result: "All clean." });
  };
  const stack = await startStack(auditors(lazy, () => answer({ answer: "All 200 files are clean." })));
  const run = await stack.run(auditOf(workspace));

  expect(run.status).toBe("partial");
  expect(run.result.coverage).toMatchObject({ read: 40, partly: 1, unread: 159, partlyFiles: ["src/z-long.js"] });
  expect(run.result.coverage.unreadFiles).toContain("src/binary.js");
  expect(run.result.gaps.join("\n")).toContain("Of 200 files, 40 read in full, 1 in part and 159 not at all");
  expect(requestsOf(stack, "worker").at(-1).text).toContain("never opened with read_file");
});

test("a worker that is told what it skipped can make up for it, page by page and through a very long line", async () => {
  const files = {
    "src/long.js": "// line\n".repeat(700),
    "src/wide.js": `${"ab".repeat(20_000)}\n`,
    "src/empty.js": "",
  };
  const rest = together(
    call("read_file", { path: "src/long.js", offset: 501 }),
    call("read_file", { path: "src/wide.js", column: 32_001 }),
  );
  const stack = await startStack(auditors(inTurn(readAll(Object.keys(files)), report(), rest, report())));
  const run = await stack.run(auditOf({ files }));

  expect((await stack.events(run, "package.challenged"))[0].data.claims[0].reason).toBe(
    'read only in part: "src/long.js", "src/wide.js"',
  );
  expect(run).toMatchObject({ status: "completed", result: { coverage: { read: 3 } } });
});

test("files that are opened in the turn that reports on them have not been read", async () => {
  const stack = await startStack(auditors((request) => together(readAll(batchOf(request)), report())));
  const run = await stack.run(auditOf(manyFiles(2), {}, { policy: { followUps: 0 } }));
  expect(run).toMatchObject({ status: "partial", result: { coverage: { read: 0, unread: 2 } } });
});

test("a follow-up redoes only the batches that failed, and dropping the package does not lose its unread files", async () => {
  const stubborn = (request) =>
    has(request, 30) && !request.text.includes("Try again") ? report({ status: "blocked" }) : diligent(request);
  const stack = await startStack(
    auditors(stubborn, inTurn(call("follow_up", { package: "audit", message: "Try again" }), answer())),
  );
  const mended = await stack.run(auditOf(manyFiles(75)));
  expect(mended).toMatchObject({ status: "completed", result: { coverage: { read: 75 } }, usage: { agents: 3 } });
  expect(firstTurns(stack)).toHaveLength(4);

  const other = plan([{ ...explorer("other"), byLead: true }]);
  const worker = (request) => (batchOf(request) ? stubborn(request) : inTurn(read(fileName(0)), report())(request));
  stack.model.setScript(auditors(worker, inTurn(call("submit_plan", other), answer())));
  expect(await stack.run(auditOf(manyFiles(75)))).toMatchObject({
    status: "partial",
    result: { coverage: { unread: 25 } },
  });
});

test("at a cap no more batches start, and the lead answers from those that are in", async () => {
  const stack = await startStack(auditors());
  const run = await stack.run(auditOf(manyFiles(500), {}, { caps: { modelCalls: 12, concurrency: 1 } }));
  expect(run).toMatchObject({
    status: "partial",
    result: { answer: "The answer.", coverage: { read: 125, unread: 375 } },
  });
  expect(requestsOf(stack, "lead")[0].text).toContain(`Clean from ${fileName(100)}`);
});

test("items are shared out five at a time with no workspace, and one that nobody finished is named", async () => {
  const items = Array.from({ length: 12 }, (_, n) => `city ${n}`);
  const stack = await startStack(
    auditors((request) => report({ status: batchOf(request).includes("city 11") ? "blocked" : "complete" })),
  );
  const run = await stack.run({ task: "Rate the cities", plan: plan([audit({ forEach: undefined, items })]) });
  expect(
    firstTurns(stack)
      .map((request) => batchOf(request).length)
      .sort(),
  ).toEqual([2, 5, 5]);
  expect(run.result.coverage).toBeUndefined();
  expect(run.result.gaps).toContain('No finished work covers "city 10", "city 11".');
});

test("builders' batches each change their own files, and a later package lists the files as they then are", async () => {
  const workspace = manyFiles(30);
  const worker = (request) => {
    if (request.text.includes("Look for eval") && !request.toolNames.includes("edit_file")) return diligent(request);
    const paths = batchOf(request);
    if (!paths) return inTurn(write("src/new.js", "// new\n"), report())(request);
    return inTurn(
      readAll(paths),
      together(...paths.map((path) => edit(path, "const", "let")), write("src/stray.js", "")),
      report(),
    )(request);
  };
  const packages = [
    audit({ id: "rename", role: "builder", objective: "Use let" }),
    { id: "add", role: "builder", objective: "Add a file", writes: ["src/new.js"], dependsOn: ["rename"] },
    audit({ dependsOn: ["add"] }),
  ];
  const stack = await startStack(auditors(worker));
  const run = await stack.run({
    task: "Migrate",
    workspace,
    plan: plan(packages),
    policy: { verification: "V1" },
    caps: { agents: 6 },
  });

  expect(run).toMatchObject({ status: "completed", result: { coverage: { read: 31 } } });
  expect(run.result.changes).toHaveLength(31);
  expect(readFileSync(join(await patched(stack, run, workspace), fileName(29)), "utf8")).toBe("export let n = 29;\n");
  expect(
    requestsOf(stack, "worker").filter(
      ({ text, toolNames }) => !toolNames.includes("edit_file") && text.includes("export const"),
    ),
  ).toEqual([]);
});

test("batches that share a write set go one at a time, each on the edits of the last", async () => {
  const workspace = manyFiles(60, { "INDEX.md": "end\n" });
  const worker = (request) =>
    inTurn(readAll(batchOf(request)), edit("INDEX.md", "end", `${batchOf(request)[0]}\nend`), report())(request);
  const stack = await startStack(auditors(worker));
  const run = await stack.run(
    auditOf(workspace, { role: "builder", writes: ["INDEX.md"] }, { policy: { verification: "V1" } }),
  );
  expect(run.status).toBe("completed");
  expect(readFileSync(join(await patched(stack, run, workspace), "INDEX.md"), "utf8")).toBe(
    `${[0, 25, 50].map(fileName).join("\n")}\nend\n`,
  );
});

const isDigest = ({ text }) => text.includes("Condense the reports below");
const findingsIn = ({ text }) => [...new Set(text.match(/finding-\d+/g))];
const digest = (request) => report({ result: `${findingsIn(request).join(" ")} ${"d".repeat(25_000)}` });

test("long reports are condensed in stages, no finding is lost, and each report stays readable", async () => {
  const wordy = (request) =>
    isDigest(request)
      ? digest(request)
      : request.turn === 1
        ? diligent(request)
        : report({ result: `finding-${batchOf(request)[0].slice(5, 9)} ${"w".repeat(19_000)}` });
  const stack = await startStack(auditors(wordy, inTurn(read("@report/audit#7"), answer())));
  const run = await stack.run(auditOf(manyFiles(300)));

  expect(run).toMatchObject({ status: "completed", usage: { agents: 3 } });
  expect(requestsOf(stack, "worker").filter(isDigest)).toHaveLength(4 + 2);
  const [first, second] = requestsOf(stack, "lead");
  expect(findingsIn(first)).toHaveLength(12);
  expect(first.text).not.toContain("www");
  expect(second.text).toContain("finding-0150 www");
  expect(run.result.verification.notChecked.join()).toContain("a model condensed them");
});

test("the reports of a wide plan are condensed too, and if that fails the lead gets them as they are", async () => {
  const packages = Array.from({ length: 20 }, (_, n) => ({
    id: `p${n}`,
    role: "specialist",
    objective: `finding-${n}`,
  }));
  const request = { task: "Survey", plan: plan(packages), caps: { agents: 30, concurrency: 10 } };
  const worker = (request) => report({ result: `${findingsIn(request)} ${"w".repeat(5000)}` });
  const stack = await startStack(
    auditors((request) => (isDigest(request) ? report({ result: findingsIn(request).join() }) : worker(request))),
  );
  expect(await stack.run(request)).toMatchObject({ status: "completed", usage: { agents: 20, modelCalls: 23 } });
  expect(findingsIn(requestsOf(stack, "lead")[0])).toHaveLength(20);
  expect(requestsOf(stack, "lead")[0].text).not.toContain("www");

  stack.model.setScript(auditors((request) => (isDigest(request) ? report({ status: "blocked" }) : worker(request))));
  const run = await stack.run(request);
  expect([run.status, statuses(run)["#digest-1"]]).toEqual(["completed", "blocked"]);
  expect(findingsIn(requestsOf(stack, "lead")[1])).toHaveLength(20);
});

test("a forEach that cannot work is refused with its cause", async () => {
  const stack = await startStack(auditors());
  const refusal = async (request) => (await stack.http("POST", "/v1/runs", request)).body.detail;
  expect(await refusal(auditOf(manyFiles(2), { forEach: "*.js" }))).toContain("forEach: matches no file");
  expect(await refusal(auditOf(manyFiles(2), { items: ["a"] }))).toContain("both forEach and items");
  expect(await refusal(auditOf(undefined))).toContain("no files to read");
});

test("a file that was not uploaded counts as unread, also in a run that continues this one", async () => {
  const stack = await startStack(auditors());
  const { id: snapshot } = await uploadSnapshot(
    await snapshotFolder(folderWith(manyFiles(2).files)),
    new Client(stack),
  );
  const workspace = { snapshot, leftOut: ["src/huge.js", ".env"] };
  const asked = await stack.run({ task: "Look", workspace });
  const later = { from: asked.id, workspace: undefined };
  for (const request of [auditOf(workspace), auditOf(workspace, {}, later)])
    expect(await stack.run(request)).toMatchObject({
      status: "partial",
      result: { coverage: { read: 2, unreadFiles: ["src/huge.js"] } },
    });
});

test("in a window that was only learned, digests are sized to it, and one that skips a part of its reports is not taken", async () => {
  const padding = "All of this was looked at with care. ".repeat(270);
  const findings = ({ text }) => [...new Set(text.match(/FIND-\d+/g))].join(" ") || "Nothing was found.";
  const onward = ({ lastText }) => /Hidden for room: read_file (\{.*?\})/.exec(lastText)?.[1];
  const worker = (readsOn) => (request) => {
    const [item] = batchOf(request) ?? [];
    if (item) return report({ result: `${padding}FIND-${item.split(" ")[0]}` });
    if (!readsOn) return report({ result: "Nothing was found." });
    const input = onward(request);
    return input ? call("read_file", JSON.parse(input)) : report({ result: findings(request) });
  };
  const stack = await startStack(auditors(worker(false)), { window: 8000 });
  // Each brief is too long for the window, so that it is learned.
  const items = Array.from({ length: 20 }, (_, n) => `${n} item`);
  const request = { task: "Check", plan: plan([audit({ forEach: undefined, items, context: "Mind. ".repeat(6000) })]) };

  const careless = await stack.run(request);
  const digests = careless.packages.filter(({ role }) => role === "digest");
  expect(digests.map(({ status }) => status)).toEqual(["partial", "partial"]);
  expect(careless.result.verification.notChecked.join()).toContain("The lead read only a part of the reports of");

  stack.model.setScript(auditors(worker(true)));
  const careful = await stack.run(request);
  expect(careful.packages.filter(({ status }) => status !== "accepted")).toEqual([]);
  expect(careful.packages.filter(({ role }) => role === "digest")).toHaveLength(2);
});

test("a builder's batch owns files whose names look like globs, and none that those would match", async () => {
  const paths = Array.from({ length: 25 }, (_, n) => `src/[a]/[b]/[c]/[d]/[e]/p${n}.tsx`);
  const other = "src/a/b/c/d/e/p0.tsx";
  const files = Object.fromEntries([...paths, other].map((path) => [path, "old\n"]));
  const edits = together(edit(paths[0], "old", "new"), edit(other, "old", "new"));
  const worker = (request) =>
    inTurn(readAll(batchOf(request)), batchOf(request).includes(other) ? report() : edits, report())(request);
  const stack = await startStack(auditors(worker));
  const run = await stack.run(auditOf({ files }, { role: "builder" }, { policy: { verification: "V1" } }));
  expect([run.status, run.result.changes.map(({ path }) => path)]).toEqual(["completed", [paths[0]]]);
});
