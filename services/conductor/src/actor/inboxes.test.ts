import { expect, test } from "vitest";
import { Inboxes } from "./inboxes.ts";
import { joined } from "./joined.ts";

test("a run's messages are applied in order, together where they wait together, and a failure is only its own batch's", async () => {
  const applied = [];
  const late = [];
  const inboxes = new Inboxes(async (runId, messages) => {
    applied.push(`${runId}: ${messages}`);
    if (!messages.includes(1)) return messages.length;
    late.push(inboxes.deliver("a", 4), inboxes.deliver("a", 5));
    throw new Error("lost");
  });
  const first = await Promise.allSettled([inboxes.deliver("a", 1), inboxes.deliver("b", 2), inboxes.deliver("a", 3)]);
  expect(first.map(({ status }) => status)).toEqual(["rejected", "fulfilled", "rejected"]);
  expect(await Promise.all(late)).toEqual([2, 2]);
  expect(applied).toEqual(["a: 1,3", "b: 2", "a: 4,5"]);
});

test("of two steps in one commit, the later decides what each agent does", () => {
  const stepOf = (state, effects) => ({ state, events: [state], effects: { documents: { [state]: 1 }, ...effects } });
  const job = (agent, number = 1) => ({ agent, number });
  const first = stepOf("first", { stop: ["woken"], assign: [job("kept"), job("halted"), job("moved")] });
  const second = stepOf("second", { stop: ["halted"], assign: [job("moved", 2), job("woken")] });
  expect(joined(first, second)).toEqual({
    state: "second",
    events: ["first", "second"],
    effects: {
      documents: { first: 1, second: 1 },
      stop: ["woken", "halted"],
      assign: [job("kept"), job("moved", 2), job("woken")],
    },
  });
});
