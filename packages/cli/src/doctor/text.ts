import type { Diagnosis } from "@tutti/contract";
import { briefly, counted } from "../terminal/wording.ts";

const MARKS: Record<Diagnosis["status"], string> = { ok: "ok", warning: "warn", fault: "FAULT", skipped: "-" };
const MOST_PLACES = 4;

export function checkupText(examined: string, diagnoses: Diagnosis[]): string {
  const rows = diagnoses.map(({ status, subject, message, where, fix }, index) => {
    const heading = subject === diagnoses[index - 1]?.subject ? "" : `${subject}\n`;
    const start = `  ${MARKS[status].padEnd(7)}`;
    const text = [message.trim(), where && `Where: ${briefly(where, MOST_PLACES)}`, fix && `Fix: ${fix}`]
      .filter(Boolean)
      .join("\n");
    return heading + start + text.replaceAll("\n", `\n${" ".repeat(start.length)}`);
  });
  const count = (status: "fault" | "warning"): number => diagnoses.filter((each) => each.status === status).length;
  const faults = count("fault") > 0 ? counted(count("fault"), "fault") : "No faults";
  const summary = count("warning") > 0 ? `${faults}, ${counted(count("warning"), "warning")}.` : `${faults}.`;
  return [`Examined ${examined}.`, "", ...rows, "", summary].join("\n");
}
