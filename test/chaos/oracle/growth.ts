const MB = 1024 * 1024;

/** How much each measure may grow over the second half of a soak. The first half is for caches to fill. */
const ALLOWED = { heap: 2 * MB, buffers: 2 * MB, rss: 48 * MB, keys: 20, bytes: 64 * 1024, channels: 0 };

/** `samples` are in order, and each maps such as `worker-1 heap` to an amount. */
export function growthIn(samples) {
  const secondHalf = samples.slice((samples.length - 1) >> 1);
  const edge = Math.ceil(secondHalf.length / 3);
  return Object.keys(samples[0]).flatMap((measure) => {
    // What a leak raises is the floor. Peaks come and go with whatever was under way.
    const floorOf = (some) => Math.min(...some.map((sample) => sample[measure]));
    const [before, after] = [floorOf(secondHalf.slice(0, edge)), floorOf(secondHalf.slice(-edge))];
    return after - before > ALLOWED[measure.split(" ").at(-1)] ? `${measure} went from ${before} to ${after}` : [];
  });
}
