import { describeEvent } from "@tutti/client";
import type { Event, Run } from "@tutti/contract";
import { say } from "./output.ts";
import { oneLine } from "./wording.ts";

const MOST_CHARACTERS = 240;

/** An event as one line, after the time since the run began. */
export function progressLine(event: Event, startedAt: string): string | undefined {
  const words = describeEvent(event);
  if (words === undefined) return undefined;
  const seconds = Math.max(0, Date.parse(event.at) - Date.parse(startedAt)) / 1000;
  return `${seconds.toFixed(1).padStart(6)}s  ${oneLine(words, MOST_CHARACTERS)}`;
}

export type ProgressView = {
  show(event: Event): void;
  /** Leaves the screen to a question or the summary. It goes on when the run does. */
  pause(): void;
};

/** A live tree on a terminal, and plain lines anywhere else. */
export async function openProgress(run: Run): Promise<ProgressView> {
  const { isTTY, columns, rows } = process.stderr;
  // A terminal that a program has made, as in CI, may have no size, and then no line of a tree fits.
  if (isTTY && columns > 0 && rows > 0 && process.env.TERM !== "dumb")
    return (await import("./live-view.ts")).liveView(run);
  return {
    show(event) {
      const line = progressLine(event, run.createdAt);
      if (line) say(line);
    },
    pause() {},
  };
}
