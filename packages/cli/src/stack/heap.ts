import { getHeapSpaceStatistics, setFlagsFromString } from "node:v8";

const LOOK_EVERY_MS = 250;
const OLD_SPACES = ["old_space", "large_object_space"];
const HEADROOM_BYTES = 200e6;
/** The most is V8's own, on a machine with memory to spare. */
const GROWTH_PERCENT = { least: 40, most: 300 };

/**
 * V8 lets a heap grow to four times what lives in it, which a crowd of runs turns into gigabytes. Less would cost a small
 * heap many collections, so this bounds the growth in bytes.
 */
export function keepHeapLean(): void {
  let current = GROWTH_PERCENT.most;
  setInterval(() => {
    const old = getHeapSpaceStatistics().filter((space) => OLD_SPACES.includes(space.space_name));
    const used = old.reduce((sum, space) => sum + space.space_used_size, 0);
    const wanted = Math.round((100 * HEADROOM_BYTES) / used);
    const percent = Math.min(Math.max(wanted, GROWTH_PERCENT.least), GROWTH_PERCENT.most);
    // 0 leaves the choice to V8, which grows a heap less on a small machine.
    if (percent !== current)
      setFlagsFromString(`--heap-growing-percent=${percent < GROWTH_PERCENT.most ? percent : 0}`);
    current = percent;
  }, LOOK_EVERY_MS).unref();
}
