import { Checkup, CheckupRequest, FleetStatus } from "@tutti/contract";
import { readLoad, takeCensus } from "@tutti/shared";
import type { Api, App } from "./api.ts";
import { may } from "./caller.ts";
import { PROBLEMS } from "./problems.ts";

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
      const [all, load] = await Promise.all([census, readLoad(backbone)]);
      const processes = may(caller, "admin") ? all : all.map(({ machine: _, ...process }) => process);
      return { stack: backbone.settings.stack, processes, ...load };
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
      return { diagnoses: await examineFleet(backbone, body, AbortSignal.any([stopping, callerLeft.signal])) };
    },
  );
}
