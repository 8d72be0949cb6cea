import { expect, test } from "vitest";
import { hiddenWaiting } from "./events.ts";

test("003: a call that waits for approval is shown without its agent", () => {
  const call = { approval: "call-1", tool: "deploy", input: { to: "staging" } };
  const waiting = { reason: "approval", approval: "call-1", message: "Approve or reject each call: deploy." };
  expect(hiddenWaiting({ ...waiting, calls: [{ ...call, agent: "builder:ship" }] })).toEqual({
    ...waiting,
    calls: [{ ...call, agent: "" }],
  });
});
