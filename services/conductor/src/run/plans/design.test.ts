import { expect, test } from "vitest";
import { scenario } from "../testing/scenario.ts";

test("a design is given up once it is too late for any of its work to start", () => {
  const { state, effects } = scenario({ policy: "campaign", caps: { seconds: 100 } }).tick(80_000);
  expect(effects).toMatchObject({ stop: ["architect"], assign: [] });
  expect(state.end).toMatchObject({
    status: "failed",
    error: { code: "deadline", message: expect.stringContaining("caps.seconds is 100") },
  });
});
