import { posix } from "node:path";
import type { UnbackedClaim } from "@tutti/contract";
import type { Receipts } from "./receipts.ts";
import { inlineSources, parseSource } from "./sources.ts";
import { neverShown } from "./unbacked.ts";

const MOST_REFERENCES = 200;

/** `path:line` in a text is a citation too, unless it was `given` to the agent in just that form. */
export async function unbackedReferences(
  text: string,
  receipts: Receipts,
  given: (source: string) => boolean,
): Promise<UnbackedClaim[]> {
  const unbacked: UnbackedClaim[] = [];
  for (const source of inlineSources(text).slice(0, MOST_REFERENCES)) {
    const reason = given(source) ? undefined : await whyUnbacked(source, receipts);
    if (reason) unbacked.push({ claim: `The reference to ${source}`, reason });
  }
  return unbacked;
}

async function whyUnbacked(source: string, receipts: Receipts): Promise<string | undefined> {
  const { workspace } = receipts;
  const { name, ranges } = parseSource(source);
  const from = ranges[0]?.from ?? 0;
  if (!workspace || receipts.commandShowed(name)) return undefined;
  const seen = receipts.filesCalled(name);
  if (seen.some(([, { ranges }]) => ranges.some((range) => range.from <= from && from <= range.to))) return undefined;

  if (!workspace.has(name)) {
    // Anything else with a dot and a colon in it may be a host and its port.
    const isAmongFiles =
      seen.length === 0 && workspace.paths.some((path) => path.startsWith(`${posix.dirname(name)}/`));
    return isAmongFiles ? "there is no such file" : undefined;
  }
  if (seen.length === 0) return neverShown(name);
  const file = await workspace.readText(name);
  return file?.kind === "text" && file.text.split("\n", from).length < from ? "the file has no such line" : undefined;
}
