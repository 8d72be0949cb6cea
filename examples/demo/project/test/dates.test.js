import assert from "node:assert/strict";
import { test } from "node:test";
import { addMonths } from "../src/dates.js";

test("the day of the month is kept", () => {
  assert.equal(addMonths("2026-11-15", 2), "2027-01-15");
});

test("a month that is too short ends on its last day", () => {
  assert.equal(addMonths("2027-01-31", 1), "2027-02-28");
  assert.equal(addMonths("2028-01-31", 1), "2028-02-29");
});
