import { closedObject, TenantName } from "@tutti/contract";
import { z } from "zod";
import { httpUrl, listOf, marked, seconds, wholeNumber } from "../fields.ts";

const TENANT_LIMITS = { requestsPerMinute: 30_000, liveRuns: 20_000, streams: 10_000, uploadMb: 512 };
export type TenantLimits = typeof TENANT_LIMITS;

const limit = wholeNumber(1).optional();
const SomeLimits = closedObject({ requestsPerMinute: limit, liveRuns: limit, streams: limit, uploadMb: limit });
const tenantOrAll = z
  .string()
  .refine((name) => name === "*" || TenantName.safeParse(name).success, 'must be a tenant\'s name, or "*" for all');

/** A tenant's own entry wins over `*`, which wins over the defaults. */
export const tenantLimitsOf = (
  { tenantLimits }: { tenantLimits: Record<string, Partial<TenantLimits>> },
  tenant: string,
): TenantLimits => ({ ...TENANT_LIMITS, ...tenantLimits["*"], ...tenantLimits[tenant] });

const origin = z
  .string()
  .regex(/^https?:\/\/[^\s/?#@*]+\/?$/i, "must be an origin, such as https://tutti.example.com")
  .overwrite((value) => (URL.canParse(value) ? new URL(value).origin : value));
const Network = z.union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()]);
const network = z
  .string()
  .refine(
    (value) => Network.safeParse(value).success && !value.endsWith("/0"),
    "must be an address, or a range such as 10.0.0.0/8",
  );

export const ACCESS = {
  host: marked(z.string().default("127.0.0.1"), "operatorOnly"),
  port: wholeNumber(0).max(65_535).default(7420),
  token: marked(
    z
      .string()
      .regex(/^[\x21-\x7e]+$/, "may hold only printable ASCII, with no spaces")
      .optional(),
    "operatorOnly",
    "secret",
  ),
  url: marked(httpUrl.optional(), "operatorOnly", "secret"),
  allowedOrigins: marked(listOf(origin), "structured", "operatorOnly"),
  trustedProxies: marked(listOf(network), "structured", "operatorOnly"),
  tenantLimits: marked(z.record(tenantOrAll, SomeLimits).default({}), "structured", "operatorOnly"),
  failedSignIns: marked(wholeNumber(1).default(100), "operatorOnly"),
  requestSeconds: marked(seconds.default(300), "operatorOnly"),
  readerSeconds: marked(seconds.default(60), "operatorOnly"),
};
