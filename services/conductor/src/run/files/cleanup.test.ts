import { expect, test } from "vitest";
import { answered, built, checked, merged, passed, scenario } from "../testing/scenario.ts";

test("a cleanup that breaks a check is dropped, with that as the reason", () => {
  const packages = [{ id: "a", role: "builder", objective: "Build" }];
  const plan = { goal: "goal", riskClass: "elevated+cleanup", packages };
  const run = scenario({ policy: "campaign", checks: ["test"], plan });
  const green = checked("test", true);
  run.hear("baseline", green).hear("baseline", green);
  run.hear("builder:a", built).hear("checks", merged).hear("checks", green);
  run.hear("lead", answered).hear("skeptic", passed);
  run.hear("builder:cleanup", built).hear("skeptic:builder:cleanup", passed);
  run.hear("checks", merged).hear("checks", checked("test", false));

  expect(run.state.end.status).toBe("completed");
  expect(run.state.packages.at(-1)).toMatchObject({ id: "cleanup", status: "failed", problem: { reason: "checks" } });
});
