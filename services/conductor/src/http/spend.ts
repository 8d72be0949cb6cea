import { DaySpend } from "@tutti/contract";
import { spendToday } from "@tutti/shared";
import type { Api, App } from "./api.ts";
import { PROBLEMS } from "./problems.ts";

export function spendRoutes(app: App, { backbone }: Api): void {
  app.get(
    "/v1/spend",
    { schema: { summary: "What the tenant has spent today, and its cap", response: { 200: DaySpend, ...PROBLEMS } } },
    ({ caller }) => spendToday(backbone, caller.tenant),
  );
}
