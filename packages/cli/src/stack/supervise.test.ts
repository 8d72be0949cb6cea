import { expect, test } from "vitest";
import { supervise } from "./supervise.ts";

const stop = async () => {};
const living = () => ({ ready: Promise.resolve(), ended: new Promise(() => {}), stop });
const dying = () => ({ ready: Promise.resolve(), ended: Promise.resolve("died"), stop });
const failing = () => ({ ready: Promise.reject(new Error("No port.")), ended: Promise.resolve("failed"), stop });

test("the pause doubles while it keeps dying or failing to start again", async () => {
  const lives = [dying, failing, dying, living];
  const notices = [];
  const supervised = supervise(
    "It",
    () => lives.shift()(),
    (notice) => notices.push(notice),
  );
  await expect.poll(() => lives.length).toBe(0);
  await supervised.stop();
  expect(notices).toEqual([
    "It died. Starting it again in 0.1 s.",
    "No port. Starting it again in 0.2 s.",
    "It died. Starting it again in 0.4 s.",
  ]);
});
