import type { Plan, TaskContract, WorkPackage } from "@tutti/contract";
import type { RunStore } from "@tutti/shared";
import type { RunState } from "../run/state.ts";

/** The plan that waits for a person, or else the lead's own packages under the terms in force. */
export async function storedPlan(
  { id, proposal, contract, packages }: RunState,
  runs: RunStore,
): Promise<Plan | undefined> {
  if (proposal) return (await runs.documents<Plan>(id, [proposal.document]))[0];
  if (!contract) return undefined;
  // The cleanup pass is the rules' own. It has no fingerprint, since no plan asked for it.
  const own = packages.filter(({ parent, fingerprint }) => parent === undefined && fingerprint !== "");
  // A later plan may build on accepted work that it does not list, and would not stand alone without it.
  const wanted = new Set(own.filter(({ inPlan }) => inPlan));
  const byId = new Map(own.map((pkg) => [pkg.id, pkg]));
  for (const { dependsOn } of wanted)
    for (const input of dependsOn.flatMap((name) => byId.get(name) ?? [])) wanted.add(input);
  const keys = own.filter((pkg) => wanted.has(pkg)).map(({ spec }) => spec);
  const [[terms], specs] = await Promise.all([
    runs.documents<TaskContract>(id, [contract]),
    runs.documents<WorkPackage>(id, keys),
  ]);
  return terms && { ...terms, packages: specs };
}
