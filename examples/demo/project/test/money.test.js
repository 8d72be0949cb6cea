import assert from "node:assert/strict";
import { test } from "node:test";
import { split, total } from "../src/money.js";

test("the total counts quantities", () => {
  assert.equal(total([{ cents: 250, quantity: 4 }]), 1000);
});

test("an amount that divides evenly is split evenly", () => {
  assert.deepEqual(split(900, 3), [300, 300, 300]);
});

test("earlier instalments take the odd cents", () => {
  assert.deepEqual(split(1000, 3), [334, 333, 333]);
  assert.deepEqual(split(1001, 3), [334, 334, 333]);
});
