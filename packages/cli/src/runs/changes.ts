import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Client } from "@tutti/client";
import { InputError, type Run } from "@tutti/contract";
import type { Applied } from "@tutti/workspace/apply";
import { EXIT, type ExitCode } from "../exit.ts";
import { printJson, say } from "../terminal/output.ts";
import { firstSignal } from "../terminal/signals.ts";
import { briefly, counted, oneLine, shellWord } from "../terminal/wording.ts";

export const hasChanges = ({ result }: Run): boolean => Boolean(result?.changes.length);

export function applyCommand({ id, status }: Run, dir = "."): string {
  return `tutti apply ${id}${dir === "." ? "" : ` --dir ${shellWord(dir)}`}${status === "partial" ? " --partial" : ""}`;
}

export function sayHowToApply(run: Run, dir?: string): void {
  if (!hasChanges(run)) return;
  say(`\nTo see the changes: tutti show ${run.id} --patch`);
  if (run.status === "completed" || run.status === "partial") say(`To apply them: ${applyCommand(run, dir)}`);
}

/** What `run --apply` does once the run has ended. */
export function applyIfCompleted(dir: string): (client: Client, run: Run) => Promise<ExitCode | undefined> {
  return async (client, run) => {
    say("");
    if (run.status === "completed") return applyRun(client, run, { dir });
    say(`Nothing was applied, because the run is ${run.status}.`);
    sayHowToApply(run, dir);
    return undefined;
  };
}

/** A signal stops this before its first write, or not at all. */
export async function applyRun(
  client: Client,
  run: Run,
  { dir, json }: { dir: string; json?: boolean },
): Promise<ExitCode> {
  const stop = new AbortController();
  const { signal } = stop;
  void firstSignal("SIGINT", "SIGTERM", "SIGHUP").then(() => stop.abort());
  let applied: Applied;
  try {
    applied = await applyChanges(client, run, dir, signal);
  } catch (error) {
    if (!signal.aborted) throw error;
    say("Interrupted. Nothing was applied.");
    return EXIT.interrupted;
  }
  if (json) printJson(applied);
  say(describeApplied(applied, run, dir));
  return applied.outcome === "refused" ? EXIT.failed : EXIT.ok;
}

export async function applyChanges(client: Client, run: Run, dir: string, signal: AbortSignal): Promise<Applied> {
  const { applyEdits } = await import("@tutti/workspace/apply");
  const { edits, landmarks } = hasChanges(run)
    ? await client.changes(run.id, { signal })
    : { edits: [], landmarks: [] };
  const isKnown = (path: string): boolean => existsSync(join(dir, path));
  // New files would fit into any folder at all.
  return landmarks.filter(isKnown).length * 2 < landmarks.length
    ? { outcome: "refused", refusals: [{ path: resolve(dir), reason: "does not look like the run's folder" }] }
    : await applyEdits(dir, edits, { readBlob: (hash) => client.blob(run.id, hash, { signal }), signal });
}

/** `evenSo` tells how to ask for a partial run to be applied. */
export function requireApplicable({ id, status }: Run, partial: boolean | undefined, evenSo: string): void {
  if (status === "partial" && !partial) {
    const advice = `\`tutti show ${id}\` says what is missing. To apply it even so: ${evenSo}`;
    throw InputError.at("", `Run ${id} is only partial. ${advice}`);
  }
  if (status !== "partial" && status !== "completed") {
    throw InputError.at("", `Run ${id} is ${status}. Only a completed or a partial run can be applied.`);
  }
}

export function describeApplied(applied: Applied, run: Run, dir: string): string {
  switch (applied.outcome) {
    case "no_changes":
      return `Run ${run.id} changed no file, so there is nothing to apply.`;
    case "already_applied":
      return `Run ${run.id} is already applied.`;
    case "applied": {
      const merged = applied.merged.map((path) => oneLine(path));
      const kept = merged.length > 0 ? ` Your own edits were kept in ${briefly(merged)}.` : "";
      const warning = run.status === "partial" ? " The run is partial: its work is unfinished or unverified." : "";
      return `Applied the changes to ${counted(applied.paths.length, "file")}.${kept}${warning}`;
    }
    case "refused":
      return [
        "Nothing was applied:",
        ...applied.refusals.map(({ path, reason }) => `  - ${oneLine(`${path} ${reason}`)}`),
        `Mend that, or name the run's own folder with --dir, and try again: ${applyCommand(run, dir)}`,
        `To see the changes: tutti show ${run.id} --patch`,
      ].join("\n");
  }
}
