import type { TaskContract } from "@tutti/contract";
import { clip, type DocumentKey } from "@tutti/shared/protocol";
import type { Documents } from "./desk.ts";
import type { Letter } from "./letter.ts";

export function writeContract(letter: Letter, contract: TaskContract): void {
  letter.section("Goal", contract.goal);
  letter.list("Deliverables", contract.deliverables);
  letter.list("Constraints", contract.constraints);
  letter.list("Acceptance criteria", contract.acceptance);
  letter.list("Unknown at the start", contract.unknowns);
  letter.section("The design", contract.design);
}

/** Whole, one to a line, so that the lead can list them again as they are. */
export const packagesText = (specs: DocumentKey[], documents: Documents, room: number): string =>
  clip(specs.map((key) => JSON.stringify(documents(key))).join("\n"), room);
