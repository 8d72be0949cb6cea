import type { Api, App } from "./api.ts";

export function operationRoutes(_app: App, _api: Api): void {}
