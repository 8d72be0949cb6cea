import { TenantName, Webhook } from "@tutti/contract";
import { z } from "zod";
import { marked } from "../fields.ts";

export const WEBHOOKS = {
  webhooks: marked(z.record(TenantName, z.array(Webhook).max(10)).default({}), "structured", "operatorOnly", {
    secret: (tenants) => Object.values(tenants).flatMap((webhooks) => webhooks.map(({ secret }) => secret)),
  }),
};
