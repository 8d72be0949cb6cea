import type { Api, App } from "./api.ts";

export function deletionRoutes(_app: App, _api: Api): void {}
