import type { Edit, FileRef } from "@tutti/contract";

/** With no other field, and none undefined, so that equal files are equal as JSON. */
export const fileRef = (hash: string, size: number, mode: FileRef["mode"]): FileRef =>
  mode ? { hash, size, mode } : { hash, size };

type MaybeFile = FileRef | null | undefined;

export const isSameFile = (a: MaybeFile, b: MaybeFile): boolean => a?.hash === b?.hash && a?.mode === b?.mode;

/** One file for each content that is on either side of an edit. */
export function contentsOf(edits: readonly Edit[]): FileRef[] {
  const sides = edits.flatMap(({ before, after }) => [before, after]).filter((file) => file !== null);
  return [...new Map(sides.map((file) => [file.hash, file])).values()];
}
