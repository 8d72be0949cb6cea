import type { TaskContract } from "@tutti/contract";
import type { Letter } from "./letter.ts";

export function writeContract(letter: Letter, contract: TaskContract): void {
  letter.section("Goal", contract.goal);
  letter.list("Deliverables", contract.deliverables);
  letter.list("Constraints", contract.constraints);
  letter.list("Acceptance criteria", contract.acceptance);
  letter.list("Unknown at the start", contract.unknowns);
  letter.section("The design", contract.design);
}
