import type { Models } from "@tutti/models";
import type { TierModels } from "@tutti/shared";

/** Past this, a model reads less carefully, whatever its window. */
const MOST_CHARS = 60_000;

/** A character for each token of the smallest window fills about a third of it, which leaves room to work in. */
export async function roomIn(models: Models, tiers: TierModels): Promise<number> {
  // A model that cannot be opened fails in the run, where its error is told.
  const opened = await Promise.all(
    [...new Set(Object.values(tiers))].map((name) => models.open(name).catch(() => undefined)),
  );
  return Math.min(MOST_CHARS, ...opened.flatMap((model) => model?.contextWindow ?? []));
}
