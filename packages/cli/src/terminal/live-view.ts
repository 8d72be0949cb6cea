import { Team } from "@tutti/client";
import type { Event, EventType, Run } from "@tutti/contract";
import { createLogUpdate } from "log-update";
import { keepBelow, say } from "./output.ts";
import { type ProgressView, progressLine } from "./progress.ts";
import { drawTree, FRAME_MS } from "./tree.ts";

/** The tree shows these, and they need no line of their own. */
const ROUTINE: EventType[] = [
  "run.created",
  "package.started",
  "package.split",
  "package.reported",
  "package.accepted",
  "package.cancelled",
  "answer.drafted",
  "review.started",
  "tool.finished",
  "model.retrying",
];

/** A tree of agents that is redrawn in place, below the lines that are worth keeping. */
export function liveView(run: Run): ProgressView {
  const team = new Team();
  const startedAt = Date.parse(run.createdAt);
  // The cursor stays visible: a process that is killed could not bring it back.
  const update = createLogUpdate(process.stderr, { showCursor: true });
  let endedAt: number | undefined;
  let timer: NodeJS.Timeout | undefined;

  function draw(): void {
    const { columns, rows } = process.stderr;
    // An empty line on each side sets it apart from the log above, and from the answer below.
    const screen = { columns, rows: rows - 2, now: endedAt ?? Date.now(), startedAt };
    update(`\n${drawTree(team, screen).join("\n")}\n\n`);
  }
  function resume(): void {
    timer ??= setInterval(draw, FRAME_MS).unref();
    keepBelow(update.clear);
  }
  function pause(): void {
    if (!timer) return;
    clearInterval(timer);
    timer = undefined;
    keepBelow(undefined);
    draw();
    update.done();
  }

  resume();
  return {
    show(event: Event) {
      team.add(event);
      if (event.type === "run.finished") endedAt = Date.parse(event.at);
      if (event.type === "run.resumed") resume();
      const line = ROUTINE.includes(event.type) ? undefined : progressLine(event, run.createdAt);
      if (line) say(line);
    },
    pause,
  };
}
