import { InputError, type Webhook } from "@tutti/contract";
import type { Settings } from "@tutti/shared";
import { AddressError, addressesOf } from "@tutti/web/address";
import { fingerprint } from "../run/fingerprint.ts";
import type { Endpoint } from "./agenda.ts";

const ofTenant = ({ webhooks }: Settings, tenant: string): Webhook[] =>
  (Object.hasOwn(webhooks, tenant) && webhooks[tenant]) || [];

export const endpointsOf = (settings: Settings, tenant: string, asked: Webhook | undefined): Endpoint[] => [
  ...(asked ? [asked] : []),
  ...ofTenant(settings, tenant).map(({ url, events }) => ({ ofTenant: fingerprint(url), events })),
];

/** Undefined for a tenant's own that this conductor's settings lack. */
export const webhookOf = (settings: Settings, tenant: string, endpoint: Endpoint): Webhook | undefined =>
  "url" in endpoint ? endpoint : ofTenant(settings, tenant).find(({ url }) => fingerprint(url) === endpoint.ofTenant);

/** So that the caller hears of it at once. What counts is the same check on each connection. */
export async function checkAddress({ url }: Webhook, { allowedHosts }: Settings): Promise<void> {
  await addressesOf(new URL(url).hostname, allowedHosts).catch((error: unknown) => {
    throw error instanceof AddressError ? InputError.at("webhook.url", error.message) : error;
  });
}
