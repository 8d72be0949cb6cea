import type { Diagnosis } from "@tutti/contract";

/** The ways to speak of one subject. */
export function about(subject: string) {
  const as =
    (status: Diagnosis["status"]) =>
    (message: string, fix?: string): Diagnosis => ({ subject, status, message, fix });
  return { ok: as("ok"), warning: as("warning"), fault: as("fault"), skipped: as("skipped") };
}
