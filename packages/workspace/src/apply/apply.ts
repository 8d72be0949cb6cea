import { setImmediate } from "node:timers/promises";
import { type Edit, type FileRef, InputError } from "@tutti/contract";
import { inBatches, sha256 } from "../bytes.ts";
import { realFolder } from "../folder/real-folder.ts";
import { isInGit } from "../paths/names.ts";
import { contentsOf } from "../tree/file-ref.ts";
import type { Content } from "../tree/merge-file.ts";
import { Aside } from "./aside.ts";
import { planSteps, type Refusal } from "./plan.ts";
import { writeSteps } from "./write.ts";

export type Applied =
  /** `merged` are those of `paths` that had been edited meanwhile. */
  | { outcome: "applied"; paths: string[]; merged: string[] }
  | { outcome: "already_applied" }
  | { outcome: "no_changes" }
  /** Nothing was changed. */
  | { outcome: "refused"; refusals: Refusal[] };

type Options = { readBlob(hash: string): Promise<Uint8Array>; signal?: AbortSignal };

const AT_ONCE = { blobs: 16, bytes: Infinity };

/**
 * Makes all of the edits in a folder, or none. Git is never run there. `signal` is heeded until the first write; a
 * caller that handles signals is therefore never stopped half way. What a killed process left half done, the same
 * edits finish.
 */
export async function applyEdits(dir: string, edits: readonly Edit[], { readBlob, signal }: Options): Promise<Applied> {
  const root = realFolder(dir);
  if (isInGit(root)) throw InputError.at(dir, "is in .git, where nothing is applied", "invalid_workspace");
  if (edits.length === 0) return { outcome: "no_changes" };
  const blobs = await download(edits, readBlob);
  const contentOf = (file: FileRef | null): Content | null =>
    file && { bytes: blobs.get(file.hash) as Buffer, mode: file.mode };
  const changes = edits.map(({ path, before, after }) => ({
    path,
    before: contentOf(before),
    after: contentOf(after),
  }));

  const paths = edits.map(({ path }) => path);
  const spent = Aside.abandoned(root, edits).filter((aside) => aside.putBack(paths));
  const { steps, refusals } = await planSteps(root, changes);
  if (refusals.length > 0) return { outcome: "refused", refusals };

  // Lets a signal that came during the planning be heard.
  await setImmediate();
  signal?.throwIfAborted();
  const failure = steps.length > 0 && writeSteps(root, steps, edits);
  if (failure) return { outcome: "refused", refusals: [failure] };
  for (const aside of spent) aside.remove();
  if (steps.length === 0) return { outcome: "already_applied" };
  const merged = steps.filter((step) => step.merged);
  return { outcome: "applied", paths: steps.map(({ path }) => path), merged: merged.map(({ path }) => path) };
}

async function download(edits: readonly Edit[], readBlob: Options["readBlob"]): Promise<Map<string, Buffer>> {
  const blobs = new Map<string, Buffer>();
  const fetchOne = async ({ hash }: FileRef): Promise<void> => {
    const bytes = Buffer.from(await readBlob(hash));
    if (sha256(bytes) !== hash) throw new Error(`The content ${hash} arrived damaged. Nothing was applied.`);
    blobs.set(hash, bytes);
  };
  for (const batch of inBatches(contentsOf(edits), AT_ONCE)) await Promise.all(batch.map(fetchOne));
  return blobs;
}
