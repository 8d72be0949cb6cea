import { expect, test } from "vitest";
import { Places } from "./places.ts";

const LONG = 60_000;
const place = (tenant, company = "any") => ({ tenant, company });

function filledBy(tenants) {
  const places = new Places(tenants.length);
  const held = [...tenants].map((tenant) => place(tenant));
  for (const each of held) expect(places.take(each, LONG)).toBe(true);
  return { places, held };
}

test.each([
  ["aaaa", "aaaa", ""],
  ["aaaa", "aba", "a"],
  ["aaaa", "bbbbbb", "aa"],
  ["aaab", "bb", "a"],
  ["aab", "bbaa", ""],
  ["aaaabb", "cccc", "aa"],
  ["ab", "c", "a"],
  ["ab", "ab", ""],
])("with places held by %s and jobs waiting of %s, those that give way are '%s'", (holders, waiting, leaving) => {
  const { places, held } = filledBy(holders);
  places.weigh([...waiting]);
  expect(held.flatMap((each) => (places.mustGiveWay(each) ? each.tenant : [])).join("")).toBe(leaving);
});

test("a free place goes to the tenant that holds fewest", async () => {
  const { places, held } = filledBy("aa");
  const [early, late] = [places.take(place("a"), 20), places.take(place("b"), 20)];
  places.give(held[0]);
  expect([await early, await late]).toEqual([false, true]);
});

test("only a few suspects run together, and one that is cleared makes room", async () => {
  const places = new Places(4);
  const suspects = [1, 2, 3].map(() => place("a", "few"));
  const taken = suspects.map((each) => places.take(each, LONG));
  expect([...taken, places.take(place("a"), LONG)]).toEqual([true, true, expect.any(Promise), true]);
  places.clear(suspects[0]);
  expect(await taken[2]).toBe(true);
});

test("one that must be alone waits for the others to leave, and nobody joins it until it is cleared", async () => {
  const places = new Places(4);
  const [other, loner] = [place("a"), place("a", "none")];
  places.take(other, LONG);
  const alone = places.take(loner, 1);
  expect(places.mustGiveWay(other)).toBe(true);
  expect(await places.take(place("b"), 10)).toBe(false);
  places.give(other);
  expect(await alone).toBe(true);
  const joining = places.take(place("b"), LONG);
  expect([joining, places.mustGiveWay(loner)]).toEqual([expect.any(Promise), false]);
  places.clear(loner);
  expect(await joining).toBe(true);
});
