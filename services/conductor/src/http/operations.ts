import { Checkup, CheckupRequest, FleetStatus, may } from "@tutti/contract";
import { allSpendToday, readLoad, spendToday, takeCensus } from "@tutti/shared";
import type { Api, App } from "./api.ts";
import { PROBLEMS } from "./problems.ts";

/** Node's fetch gives up on a reply after five minutes. */
const CHECKUP_MS = 280_000;

export function operationRoutes(app: App, { backbone, stopping }: Api): void {
  // Requests that come during a census share it, so that no caller can keep the whole fleet answering.
  let census: Promise<FleetStatus["processes"]> | undefined;

  app.get(
    "/v1/fleet",
    {
      schema: {
        summary: "The live processes, the queues' depths and today's spend",
        response: { 200: FleetStatus, ...PROBLEMS },
      },
    },
    async ({ caller }) => {
      census ??= takeCensus(backbone).finally(() => {
        census = undefined;
      });
      const isAdmin = may(caller, "admin");
      const [all, load, spend] = await Promise.all([
        census,
        readLoad(backbone),
        isAdmin ? allSpendToday(backbone) : Promise.all([spendToday(backbone, caller.tenant)]),
      ]);
      const processes = isAdmin ? all : all.map(({ machine: _, ...process }) => process);
      return { stack: backbone.settings.stack, processes, ...load, spend };
    },
  );

  app.post(
    "/v1/fleet/checkup",
    {
      config: { scope: "admin" },
      schema: {
        summary: "What `tutti doctor` shows. It calls each model, outside any cap",
        body: CheckupRequest.prefault({}),
        response: { 200: Checkup, ...PROBLEMS },
      },
    },
    async ({ body }, reply) => {
      const callerLeft = new AbortController();
      reply.raw.once("close", () => callerLeft.abort());
      const { examineFleet } = await import("../doctor/examine.ts");
      return {
        diagnoses: await examineFleet(
          backbone,
          body,
          AbortSignal.any([stopping, callerLeft.signal, AbortSignal.timeout(CHECKUP_MS)]),
        ),
      };
    },
  );
}
