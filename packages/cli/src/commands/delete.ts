import { ProblemError } from "@tutti/client";
import { loadSettings } from "@tutti/shared/settings";
import { EXIT, type ExitCode } from "../exit.ts";
import { withConductor } from "../runs/connection.ts";
import { say } from "../terminal/output.ts";

/** A run that is live or unknown does not keep the others from being deleted. */
export function deleteRuns(ids: string[]): Promise<ExitCode> {
  return withConductor(loadSettings(), async (client) => {
    let exit: ExitCode = EXIT.ok;
    for (const id of new Set(ids)) {
      try {
        await client.delete(id);
        say(`Deleted ${id}`);
      } catch (error) {
        if (!(error instanceof ProblemError) || (error.status !== 404 && error.status !== 409)) throw error;
        say(
          `tutti: ${error.status === 409 ? `${id} has not ended. Cancel it first: tutti cancel ${id}` : error.message}`,
        );
        exit = EXIT.badUsage;
      }
    }
    return exit;
  });
}
