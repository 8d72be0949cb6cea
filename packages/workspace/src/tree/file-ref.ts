import type { FileRef } from "@tutti/contract";

/** With no other field, and none undefined, so that equal files are equal as JSON. */
export const fileRef = (hash: string, size: number, mode: FileRef["mode"]): FileRef =>
  mode ? { hash, size, mode } : { hash, size };

type MaybeFile = FileRef | null | undefined;

export const isSameFile = (a: MaybeFile, b: MaybeFile): boolean => a?.hash === b?.hash && a?.mode === b?.mode;
