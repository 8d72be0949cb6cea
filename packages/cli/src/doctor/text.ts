import type { Diagnosis } from "@tutti/contract";
import { plural } from "@tutti/shared/protocol";

const MARKS: Record<Diagnosis["status"], string> = { ok: "ok", warning: "warn", fault: "FAULT", skipped: "-" };
const MOST_PLACES = 4;

export function checkupText(examined: string, diagnoses: Diagnosis[]): string {
  const rows = diagnoses.map(({ status, subject, message, where, fix }, index) => {
    const heading = subject === diagnoses[index - 1]?.subject ? "" : `${subject}\n`;
    const start = `  ${MARKS[status].padEnd(7)}`;
    const text = [message.trim(), where && `Where: ${places(where)}`, fix && `Fix: ${fix}`].filter(Boolean).join("\n");
    return heading + start + text.replaceAll("\n", `\n${" ".repeat(start.length)}`);
  });
  const count = (status: "fault" | "warning"): number => diagnoses.filter((each) => each.status === status).length;
  const faults = count("fault") > 0 ? plural(count("fault"), "fault") : "No faults";
  const summary = count("warning") > 0 ? `${faults}, ${plural(count("warning"), "warning")}.` : `${faults}.`;
  return [`Examined ${examined}.`, "", ...rows, "", summary].join("\n");
}

function places(where: string[]): string {
  const more = where.length - MOST_PLACES;
  return where.slice(0, MOST_PLACES).join(", ") + (more > 0 ? ` and ${more} more` : "");
}
