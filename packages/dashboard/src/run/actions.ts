import { type UseMutationResult, useMutation } from "@tanstack/react-query";
import { queries, writer } from "../session/conductor.ts";
import { liveKey } from "./feed/use-story.ts";
import type { Place } from "./place.ts";

/** Something that a person does to a run. It stays pending until the page shows what came of it. */
export function useAction<Input = void>(
  { id, view }: Place,
  act: (input: Input) => Promise<unknown>,
): UseMutationResult<unknown, Error, Input> {
  return useMutation({ mutationFn: act, onSuccess: () => queries.invalidateQueries({ queryKey: liveKey(id, view) }) });
}

export async function downloadPatch(id: string): Promise<void> {
  const patch = new Blob([(await writer.patch(id)) as Uint8Array<ArrayBuffer>], { type: "text/x-diff" });
  const link = Object.assign(document.createElement("a"), {
    href: URL.createObjectURL(patch),
    download: `${id}.patch`,
  });
  link.click();
  URL.revokeObjectURL(link.href);
}
