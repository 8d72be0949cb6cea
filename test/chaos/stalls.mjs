const LOOK_EVERY_MS = 250;
/** A lock is renewed with 1.5 s to spare, so a shorter stall can lose nothing. */
const STALL_MS = 1200;

/** Tells of each time that this process did not run, as on a machine that is too busy. Gives the function that stops. */
export function onStall(tell) {
  let from = Date.now();
  const timer = setInterval(() => {
    const until = Date.now();
    if (until - from > STALL_MS) tell({ from, until });
    from = until;
  }, LOOK_EVERY_MS).unref();
  return () => clearInterval(timer);
}
