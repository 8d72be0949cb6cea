import type { FinalStatus } from "@tutti/contract";

export const EXIT = { ok: 0, failed: 1, badUsage: 2, partial: 3, waiting: 4, interrupted: 130 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

export const EXIT_OF_STATUS: Record<FinalStatus, ExitCode> = {
  completed: EXIT.ok,
  partial: EXIT.partial,
  failed: EXIT.failed,
  cancelled: EXIT.failed,
};
