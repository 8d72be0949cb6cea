import { Route, RouteRequest } from "@tutti/contract";
import { planRoute } from "../route/route.ts";
import type { App } from "./api.ts";
import { PROBLEMS } from "./problems.ts";

export function routerRoutes(app: App): void {
  app.post(
    "/v1/route",
    {
      schema: {
        summary: "Work out a route. It calls no model and starts no run",
        body: RouteRequest,
        response: { 200: Route, ...PROBLEMS },
      },
    },
    async ({ body }) => planRoute(body),
  );
}
