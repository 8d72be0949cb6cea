import { mastersOf, openBackbone } from "@tutti/shared";
import { expect, onTestFinished } from "vitest";
import { Housekeeper } from "../../services/conductor/src/actor/housekeeper.ts";
import { RunActor } from "../../services/conductor/src/actor/run-actor.ts";
import { builder, fix, project } from "../support/builders.ts";
import { call } from "../support/scripted-model.ts";
import { TOKEN } from "../support/stack.ts";
import { answer, explorer, plan, read, report, team, workspace } from "../support/team.ts";

/** Too large to be kept inside the snapshot's own record. */
export const largeWorkspace = { files: { ...workspace.files, "large.txt": "A line.\n".repeat(9000) } };

export const REQUESTS = {
  built: { task: "Fix add.", workspace: project, plan: plan([builder("mend", ["src/add.js"])]), metadata: { a: "b" } },
  // Too long for its archive to be one parcel.
  hidden: { task: "Explain. ".repeat(4000), workspace, plan: plan([explorer("scan")]), policy: { shows: "answer" } },
  waiting: { task: "Ask me first.", workspace: largeWorkspace },
};

/** A run that asked reads a file after the reply, and so needs its snapshot. */
export const script = (parts = {}) =>
  team({
    mend: [fix, report()],
    lead: ({ text, turn }) =>
      (text.includes("Ask me first.") && [call("ask_user", { question: "Which limit?" }), read()][turn - 1]) ||
      answer(),
    ...parts,
  });

export async function textOf({ url }, path, headers = {}) {
  const response = await fetch(`${url}${path}`, { headers: { authorization: `Bearer ${TOKEN}`, ...headers } });
  return `${response.status} ${await response.text()}`;
}

/** Each thing that can be read of a finished run, with and without its routing, as its status and text. */
export async function readAll(stack, { id }) {
  const reports = ["summary", "items", "dispatch", "answer", "plan"].map((format) => `/report?format=${format}`);
  const views = ["", "/events", "/events?after=2&limit=3", "/recording", "/plan", "/exports/PROGRESS.md", ...reports];
  const full = views.map((path) => `${path}${path.includes("?") ? "&" : "?"}view=full`);
  const edits = (await stack.http("GET", `/v1/runs/${id}/changes`)).body.edits ?? [];
  const blobs = edits.flatMap(({ before, after }) => [before, after].map(({ hash }) => `/blobs/${hash}`));
  const paths = [...views, ...full, "/patch", "/changes", ...blobs];
  const texts = await Promise.all(paths.map((path) => textOf(stack, `/v1/runs/${id}${path}`)));
  const stream = await textOf(stack, `/v1/runs/${id}/events`, { accept: "text/event-stream" });
  return { ...Object.fromEntries(paths.map((path, place) => [path, texts[place]])), stream };
}

/** A look behind a stack's API. */
export async function storeOf({ settings }) {
  const backbone = await openBackbone("test", settings);
  onTestFinished(() => backbone.close());
  const prefix = `${settings.redisPrefix}:`;
  const keys = async (pattern = "*") => {
    const found = await Promise.all(mastersOf(backbone.redis).map((node) => node.keys(prefix + pattern)));
    return found
      .flat()
      .map((key) => key.slice(prefix.length))
      .sort();
  };
  const keysOf = async ({ id }) => (await keys(`*${id}*`)).map((key) => key.replace(`run:{${id}}:`, ""));
  const housekeeper = new Housekeeper(backbone, new RunActor(backbone));
  return {
    ...backbone,
    prefix,
    keys,
    keysOf,
    compacted: (run) =>
      expect.poll(() => backbone.redis.zscore(`${prefix}finished`, run.id), { interval: 20 }).not.toBeNull(),
    /** What the conductors will do after this many days. */
    tidyIn: (days) => housekeeper.tidy(Date.now() + days * 86_400_000),
  };
}
