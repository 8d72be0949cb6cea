import { expect, test } from "vitest";
import { builder, CHECK, fix, project, sh } from "../support/builders.ts";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";
import { answer, explorer, plan, report } from "../support/team.ts";
import { askedOf, cast, download, speakers, submits } from "./cast.ts";

const DECISION = "Whether to mend add or its caller";
const mend = (more) => builder("mend", ["src"], { dependsOn: ["cause"], ...more });
const investigation = plan([explorer("cause", { decision: DECISION }), mend()], { design: "The cause is not known." });

async function investigate(...lead) {
  const stack = await startStack(
    cast({
      architect: [submits(investigation)],
      planner: [submits(investigation)],
      cause: [sh(CHECK), report({ result: "The sign is wrong." })],
      mend: [fix, report()],
      lead,
    }),
  );
  const run = await stack.run({ task: "Sums are off", workspace: project, policy: "campaign" });
  expect(run.status).toBe("completed");
  return { stack, run };
}

test("004: an investigation comes before the fix, and the conductor decides between the phases", async () => {
  const { stack, run } = await investigate(call("wait", {}), answer());
  expect(speakers(stack).join(" ")).toBe("architect skeptic planner cause cause lead mend mend lead skeptic");
  expect(JSON.stringify(askedOf(stack, "planner")[0].body.tools)).toContain('"decision"');
  const [{ text }] = askedOf(stack, "lead");
  for (const part of ["The sign is wrong.", DECISION, "Objective <mend>"]) expect(text).toContain(part);
  expect(await download(stack, run, "report")).toMatch(new RegExp(`Conductor actions\\s+- After cause: ${DECISION}`));
});

test("004: what the conductor decides between phases reaches the next phase, with the design", async () => {
  const { stack } = await investigate(submits(plan([mend({ context: "Mend add itself." })])), answer());
  const [{ text }] = askedOf(stack, "mend");
  for (const part of ["Mend add itself.", "The sign is wrong.", investigation.design]) expect(text).toContain(part);
  expect(askedOf(stack, "cause")).toHaveLength(2);
});
