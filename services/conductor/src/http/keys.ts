import { closedObject, KeyId, KeyList, KeyRequest, NewApiKey, TenantName } from "@tutti/contract";
import { z } from "zod";
import type { GatedApi } from "./access/gate.ts";
import type { App } from "./api.ts";
import { HttpError, PROBLEMS } from "./problems.ts";

const config = { scope: "admin" } as const;

export function keyRoutes(app: App, { gate: { credentials }, backbone: { log } }: GatedApi): void {
  app.post(
    "/v1/keys",
    { config, schema: { summary: "Make an API key", body: KeyRequest, response: { 201: NewApiKey, ...PROBLEMS } } },
    async ({ caller, body }, reply) => {
      const key = await credentials.store.createKey(body);
      log.info({ key: key.id, tenant: key.tenant, scopes: key.scopes, by: caller.key ?? "admin" }, "key created");
      return reply.code(201).header("cache-control", "no-store").send(key);
    },
  );

  app.get(
    "/v1/keys",
    {
      config,
      schema: {
        summary: "List the API keys, oldest first",
        querystring: closedObject({ tenant: TenantName.optional() }),
        response: { 200: KeyList, ...PROBLEMS },
      },
    },
    async ({ query }) => ({
      keys: (await credentials.store.listKeys()).filter(({ tenant }) => tenant === (query.tenant ?? tenant)),
    }),
  );

  app.delete(
    "/v1/keys/:key",
    {
      config,
      schema: {
        summary: "Revoke an API key, with its sessions and open streams",
        params: z.object({ key: KeyId }),
        response: { 204: z.null().describe("Revoked."), ...PROBLEMS },
      },
    },
    async ({ caller, params: { key } }, reply) => {
      if (!(await credentials.revokeKey(key))) throw new HttpError(404, "not_found", `There is no key ${key}.`);
      log.info({ key, by: caller.key ?? "admin" }, "key revoked");
      return reply.code(204).send(null);
    },
  );
}
