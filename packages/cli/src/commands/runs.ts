import type { Client } from "@tutti/client";
import {
  ApprovalRequest,
  InputError,
  LIMITS,
  MessageRequest,
  PlanFormat,
  Policy,
  parseInput,
  type Run,
} from "@tutti/contract";
import { loadSettings } from "@tutti/shared/settings";
import { EXIT, type ExitCode } from "../exit.ts";
import { hasChanges, sayHowToApply } from "../runs/changes.ts";
import { oneOf } from "../runs/choice.ts";
import { withConductor } from "../runs/connection.ts";
import { follow, howToReply, howToResume } from "../runs/follow.ts";
import { readArgument } from "../runs/request.ts";
import { isInterrupted, resume } from "../runs/resume.ts";
import { settingsWithModel } from "../runs/settings.ts";
import { print, printJson, printPatch, say } from "../terminal/output.ts";
import { report } from "../terminal/summary.ts";
import { dollars, oneLine, table } from "../terminal/wording.ts";

type Flags = { json?: boolean };

export function list({ json, ...page }: Flags & { limit?: number; cursor?: string }): Promise<ExitCode> {
  const settings = loadSettings();
  return withConductor(settings, async (client) => {
    const { runs, next } = await client.list(page);
    if (json) printJson({ runs, next });
    else if (runs.length === 0) say("There are no runs.");
    else {
      const rows = [["ID", "STATUS", "STARTED", "COST", "TASK"]];
      for (const run of runs) {
        const note = !run.waiting && (await isInterrupted(client, run, settings)) ? " (interrupted)" : "";
        const started = run.createdAt.replace(/\.\d+/, "");
        rows.push([run.id, run.status + note, started, dollars(run.usage.usd), oneLine(run.title, 60)]);
      }
      print(table(rows).join("\n"));
      if (next) say(`For older runs: tutti runs --cursor ${next}`);
    }
    return EXIT.ok;
  });
}

type DocumentFlags = { plan?: string | true; report?: string | true; export?: string };

/** The plan, report or export that the flags ask for, if they ask for one. */
function documentOf(
  client: Client,
  id: string,
  { plan, report, export: name }: DocumentFlags,
): Promise<string> | undefined {
  if (plan) return client.plan(id, { format: plan === true ? "text" : oneOf("--plan", plan, PlanFormat.options) });
  if (report)
    return client.report(id, {
      format: report === true ? undefined : oneOf("--report", report, Policy.shape.shows.options),
    });
  return name === undefined ? undefined : client.export(id, oneOf("--export", name, ["PLAN.md", "PROGRESS.md"]));
}

export function show(
  id: string,
  flags: Flags & DocumentFlags & { recording?: boolean; patch?: boolean },
): Promise<ExitCode> {
  const { json, recording, patch } = flags;
  const settings = loadSettings();
  return withConductor(settings, async (client) => {
    const document = await documentOf(client, id, flags);
    if (document !== undefined) {
      print(document.trimEnd());
      return EXIT.ok;
    }
    if (recording) {
      printJson(await client.recording(id));
      return EXIT.ok;
    }
    const run = await client.get(id);
    if (patch) {
      if (hasChanges(run)) printPatch(await client.patch(id));
      else say(`Run ${id} is ${run.status}, and has no patch.`);
      return EXIT.ok;
    }
    report(run, json);
    sayHowToApply(run);
    if (run.waiting) say(`\n${howToReply(run)}`);
    else if (await isInterrupted(client, run, settings)) say(`\n${howToResume(run)}`);
    return EXIT.ok;
  });
}

export function watch(id: string, { json }: Flags): Promise<ExitCode> {
  const settings = loadSettings();
  return withConductor(settings, async (client) => {
    const run = await client.get(id);
    const history = await client.history(id);
    return follow(client, run, { json, history, abandoned: () => isInterrupted(client, run, settings) });
  });
}

export function cancel(id: string, { json }: Flags): Promise<ExitCode> {
  return withConductor(loadSettings(), async (client) => {
    const run = await client.cancel(id);
    if (json) printJson(run);
    say(run.status === "cancelled" ? `Run ${run.id} is cancelled.` : `Run ${run.id} had ended already: ${run.status}.`);
    return EXIT.ok;
  });
}

type SendFlags = Flags & { model?: string };

export async function reply(id: string, argument: string, flags: SendFlags): Promise<ExitCode> {
  const { text } = parseInput(MessageRequest, { text: await readArgument(argument, LIMITS.longTextChars) });
  return sendTo(id, flags, () => (client) => client.reply(id, text));
}

export function approve(
  id: string,
  flags: SendFlags & { reject?: boolean; reason?: string; call?: string },
): Promise<ExitCode> {
  const decision = parseInput(ApprovalRequest, { approved: !flags.reject, reason: flags.reason });
  return sendTo(id, flags, ({ waiting, status }) => {
    if (!waiting?.approval)
      throw InputError.at("", `Run ${id} is ${status}, and has no plan or call that waits for approval.`);
    // A call is approved by name, so that one which began to wait since the person last looked is not.
    const open = waiting.calls?.map(({ approval }) => approval);
    if (open ? !open.includes(flags.call ?? "") : flags.call !== undefined)
      throw InputError.at(
        "--call",
        open
          ? `must be one of ${open.join(", ")}. \`tutti show ${id}\` has their input.`
          : "is for a tool call, and this run waits with a plan",
      );
    const approval = flags.call ?? waiting.approval;
    return (client) => client.decide(id, approval, decision);
  });
}

/** A run that no stack is working on is resumed, and followed. */
function sendTo(
  id: string,
  flags: SendFlags,
  prepare: (run: Run) => (client: Client) => Promise<Run>,
): Promise<ExitCode> {
  const settings = settingsWithModel(flags.model);
  return withConductor(settings, async (client) => {
    const run = await client.get(id);
    const send = prepare(run);
    if (await isInterrupted(client, run, settings)) return resume(client, run, settings, { ...flags, send });
    const told = await send(client);
    if (flags.json) printJson(told);
    say(`Sent. To follow the run: tutti watch ${run.id}`);
    return EXIT.ok;
  });
}
