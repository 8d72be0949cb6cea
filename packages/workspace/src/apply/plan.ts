import { unreadable } from "../folder/entry.ts";
import { pathProblem, quoted } from "../paths/names.ts";
import { type Content, mergeFile } from "../tree/merge-file.ts";
import { Disk, type Found, isSameContent } from "./disk.ts";

export type Change = { path: string; before: Content | null; after: Content | null };

/** `before` is what the disk holds now. A "folder" has nothing in it but folders once the deletions are done. */
export type Step = { path: string; before: Content | "folder" | null; after: Content | null; merged?: true };

export type Refusal = { path: string; reason: string };

type Decision = Step | Refusal | "done";

/** Decides what to do about each file, and writes nothing. */
export async function planSteps(root: string, changes: Change[]): Promise<{ steps: Step[]; refusals: Refusal[] }> {
  const disk = new Disk(root);
  const outcomes = new Map(changes.map(({ path, after }) => [path, after]));
  const isDeleted = (path: string): boolean => outcomes.get(path) === null;

  function decide(change: Change, found: Found): Decision | Promise<Decision> {
    const { path, after } = change;
    switch (found.kind) {
      case "unusable":
        return { path, reason: `is ${found.reason}` };
      case "file":
        return decideOnFile(change, found.content);
      case "nothing":
        return decideOnFile(change, null);
      case "blocked": {
        // The run itself turns that file into a folder, or has turned the folder into it.
        const isExpected = after ? isDeleted(found.by) : outcomes.has(found.by);
        if (isExpected) return decideOnFile(change, null);
        return {
          path,
          reason: `lies behind ${quoted(found.by)}, which is ${found.isLink ? "a link" : "not a folder"}`,
        };
      }
      case "folder": {
        if (!after) return "done";
        if (change.before) return { path, reason: "has become a folder since the run began" };
        for (const leaf of disk.leavesOf(path)) {
          if (!isDeleted(leaf)) return { path, reason: `is to become a file, but the folder holds ${quoted(leaf)}` };
        }
        return { path, before: "folder", after };
      }
    }
  }

  const steps: Step[] = [];
  const refusals: Refusal[] = [];
  for (const change of changes) {
    const { path } = change;
    let decision: Decision;
    try {
      const problem = pathProblem(path);
      decision = problem ? { path, reason: problem } : await decide(change, disk.at(path));
    } catch (error) {
      const isOfDisk = (error as NodeJS.ErrnoException).syscall !== undefined;
      decision = {
        path,
        reason: isOfDisk ? `is ${unreadable(error)}` : `cannot be merged: ${(error as Error).message}`,
      };
    }
    if (decision === "done") continue;
    if ("reason" in decision) refusals.push(decision);
    else steps.push(decision);
  }
  return { steps, refusals };
}

async function decideOnFile({ path, before, after }: Change, current: Content | null): Promise<Decision> {
  if (isSameContent(current, after)) return "done";
  if (isSameContent(current, before)) return { path, before, after };
  if (!before) return { path, reason: "exists here, but the run never saw it and would overwrite it" };
  if (!current) return { path, reason: "is changed by the run, but is not here" };
  if (!after) return { path, reason: "is deleted by the run, but has changed since the run began" };

  const merged = await mergeFile({ base: before, earlier: current, later: after }, ["yours", "the run's"]);
  if (merged.outcome === "marked")
    return { path, reason: "has changed since the run began, in lines that the run changes" };
  if (merged.outcome === "unmergeable")
    return { path, reason: "has changed since the run began, and is not text that can be merged" };
  return isSameContent(current, merged.content)
    ? "done"
    : { path, before: current, after: merged.content, merged: true };
}
