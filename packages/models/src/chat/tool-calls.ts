import type { JSONValue } from "@ai-sdk/provider";
import { z } from "zod";

export const ToolCallDelta = z.object({
  index: z.number().nullish(),
  id: z.union([z.string(), z.number()]).nullish(),
  function: z.object({ name: z.string().nullish(), arguments: z.unknown().optional() }).nullish(),
  extra_content: z.custom<JSONValue>().optional(),
});

type ToolCall = { id: string; function: { name: string; arguments: string } };

/** Joins the pieces of tool calls. Servers leave out or repeat both `index` and `id`, so neither alone can be trusted. */
export class ToolCalls {
  readonly all: ToolCall[] = [];
  /** Each call's `extra_content`, by position. */
  readonly extras: (JSONValue | undefined)[] = [];
  readonly #latestAt = new Map<number | string, number>();

  /** Returns how many characters the delta added. */
  add(delta: z.infer<typeof ToolCallDelta>, isWhole: boolean): number {
    const id = `${delta.id ?? ""}`;
    const name = delta.function?.name ?? "";
    const written = delta.function?.arguments ?? "";
    const piece = typeof written === "string" ? written : JSON.stringify(written);

    const key = delta.index ?? id;
    let position = this.#latestAt.get(key) ?? (delta.index == null && !name ? this.all.length - 1 : -1);
    let call = this.all[position];
    let added = piece.length;
    if (!call || isWhole || startsAnother(call, id, name, piece)) {
      call = { id, function: { name: "", arguments: "" } };
      position = this.all.push(call) - 1;
      // Counts the wrapping too, or an endless run of empty calls would never overrun.
      added += 32 + name.length;
    }
    if (key !== "") this.#latestAt.set(key, position);
    call.id ||= id;
    call.function.name ||= name;
    call.function.arguments += piece;
    if (delta.extra_content) this.extras[position] = delta.extra_content;
    return added;
  }
}

/** Some servers repeat the name, or the id and the name, in every piece of one call. */
function startsAnother({ id: knownId, function: known }: ToolCall, id: string, name: string, piece: string): boolean {
  if (!name || !known.name) return false;
  if (name !== known.name || (id && knownId && id !== knownId)) return true;
  return piece.trimStart().startsWith("{") && isWholeObject(known.arguments);
}

function isWholeObject(text: string): boolean {
  if (!text.trimEnd().endsWith("}")) return false;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
