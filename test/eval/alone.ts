import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Answer } from "@tutti/contract";
import { AgentSession, keepBack } from "@tutti/shared";
import { framed } from "../../packages/agent/src/brief/frame.ts";
import { prepare } from "../../packages/agent/src/host/prepare.ts";
import { HandBack } from "../../packages/agent/src/host/workbench.ts";
import { runAgent } from "../../packages/agent/src/loop/run-agent.ts";
import data from "../../packages/agent/src/roles/data.md";
import { FileView } from "../../packages/agent/src/tools/file-view.ts";
import { listFiles, listing } from "../../packages/agent/src/tools/list-files.ts";
import { readFile } from "../../packages/agent/src/tools/read-file.ts";
import { runCommand } from "../../packages/agent/src/tools/run-command.ts";
import { search } from "../../packages/agent/src/tools/search.ts";
import { defineTool } from "../../packages/agent/src/tools/tool.ts";
import { editFile, writeFile } from "../../packages/agent/src/tools/write-tools.ts";
import { fetchUrl } from "../../packages/agent/src/web/fetch-url.ts";
import { webSearch } from "../../packages/agent/src/web/web-search.ts";
import { resolvePolicy } from "../../services/conductor/src/run/policy.ts";
import prompt from "./alone.md";
import { TENANT } from "./ground.ts";

const submitAnswer = defineTool({
  name: "submit_answer",
  description: "Gives the user your answer, and ends your work.",
  input: Answer,
  offers: { answer: "", status: "" },
  run: (answer) => ({ kind: "submission", submission: { kind: "answer", answer } }),
});

/** Every working tool that any of Tutti's roles has. */
const TOOLS = [readFile, listFiles, search, editFile, writeFile, runCommand, webSearch, fetchUrl, submitAnswer];
const PERSONA = { prompt: `${prompt}\n${data.trim()}`, submit: submitAnswer.spec.name, tools: () => TOOLS };

/** The baseline: Tutti's own loop, tools, sandbox and ledger, with no team, challenge, checks or review around them. */
export async function solveAlone({ workplace }, request) {
  const bench = await setUp(workplace, request);
  const { session, journal, files, assignment, charter } = bench;
  const timer = setTimeout(() => session.abort(new Error("The time is up.")), charter.caps.seconds * 1000);
  const outcome = await workUntilDone(bench).finally(() => clearTimeout(timer));
  await Promise.all([session.release(), bench.copy.dispose()]);

  // Prose, or a last word that the budget forced, is judged as an answer, but is not its word that it is done.
  const submitted = journal.findLast(({ kind }) => kind === "result")?.outcome === "submitted";
  const claimed = submitted && !outcome.shortOf && outcome.answer?.status !== "partial";
  return {
    status: outcome.answer ? (claimed ? "completed" : "partial") : "failed",
    answer: outcome.answer?.answer ?? "",
    notes: [outcome.detail ?? outcome.message ?? []].flat(),
    isModelAtFault: outcome.reason === "model" || outcome.kind === "paused",
    edits: files.ownEdits,
    read: async (file) => (await files.tree.readBytes([file]))[0],
    usage: (await workplace.backbone.runs.ledger(assignment.runId)).total,
  };
}

/** It has no queue to go back to, so it waits out a rate limit where it is. */
async function workUntilDone(bench) {
  const { signal } = bench.session;
  for (;;) {
    try {
      return await runAgent(bench);
    } catch (error) {
      if (signal.aborted) return { kind: "stopped", detail: signal.reason.message };
      if (!(error instanceof HandBack)) throw error;
      await sleep(error.delayMs, undefined, { signal }).catch(() => {});
    }
  }
}

/** A stored run with one assignment, which no conductor knows of. */
async function setUp(workplace, request) {
  const { backbone, snapshots, workshop } = workplace;
  const { policy, caps } = resolvePolicy(request);
  const [runId, at] = [`alone_${randomUUID()}`, Date.now()];
  const assignment = {
    runId,
    tenant: TENANT,
    agent: "alone",
    number: 1,
    role: "lead",
    model: backbone.settings.model,
    base: [],
    notes: [],
    closesAt: at + (caps.seconds - keepBack(caps).seconds) * 1000,
  };
  const nothing = { pieces: {}, documents: {}, events: [], stop: [] };
  await backbone.runs.commit({ ...nothing, runId, tenant: TENANT, at, assign: [assignment] });
  const session = new AgentSession(backbone, assignment);
  await session.claim([]);

  const snapshot = await snapshots.of(TENANT).putFiles(request.workspace.files);
  const charter = { task: request.task, snapshot, canSearch: true, policy, caps };
  const copy = () => workshop.copy({ tenant: TENANT });
  const site = { workplace, charter, session, waiting: session.signal, log: backbone.log, copy };
  const bench = await prepare(site, assignment, []);
  const files = new FileView(bench.files.tree, { canWrite: true }, bench.files.attachment);
  const text = `# Workspace\n${framed(listing(files.paths, files, 60))}\n\n# Task\n${request.task}`;
  bench.record({ kind: "told", assignment: 1, text });
  return { ...bench, persona: PERSONA, files };
}
