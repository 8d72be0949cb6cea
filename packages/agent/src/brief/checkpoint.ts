import type { WorkPackage } from "@tutti/contract";
import { packagesText } from "./contract.ts";
import type { Desk, NoteOf } from "./desk.ts";

const PACKAGES_CHARS = 60_000;

/** The lead has not seen this plan, and can change only what it can restate. */
export function writeCheckpoint({ letter, documents }: Desk, { reached, open }: NoteOf<"checkpoint">): void {
  const decisions = reached
    .map((key) => documents<WorkPackage>(key))
    .flatMap(({ id, decision }) => (decision ? `After ${JSON.stringify(id)}: ${decision}` : []));
  letter.list("The plan leaves this for you to decide", decisions);
  if (open.length === 0) return;
  letter.data("The rest of the plan", packagesText(open, documents, PACKAGES_CHARS));
  letter.say("Workers learn what you decide only from a new plan: list these again, and put it in their context.");
}
