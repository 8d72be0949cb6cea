import { useEffect, useState } from "react";

/** The time, renewed every `everyMs` unless that is false. */
export function useNow(everyMs: number | false): number {
  const [, setTick] = useState(0);
  useEffect(() => {
    if (everyMs === false) return;
    const timer = setInterval(() => setTick((tick) => tick + 1), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return Date.now();
}
