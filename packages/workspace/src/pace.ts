import { setImmediate } from "node:timers/promises";

const SLICE_MS = 15;

/** For long synchronous loops: awaiting the result at each turn lets timers, and so job locks, keep running. */
export function pacer(): () => Promise<void> | undefined {
  let sliceStart = performance.now();
  const startSlice = (): void => {
    sliceStart = performance.now();
  };
  return () => (performance.now() - sliceStart < SLICE_MS ? undefined : setImmediate().then(startSlice));
}
