import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import { BlockList, isIPv4 } from "node:net";

// The one rule for every URL that comes from a request or a model.

function subnets(family: "ipv4" | "ipv6", ranges: string[]): BlockList {
  const list = new BlockList();
  for (const [network = "", bits] of ranges.map((range) => range.split("/"))) {
    list.addSubnet(network, Number(bits), family);
  }
  return list;
}

const SPECIAL_V4 = subnets("ipv4", [
  "0.0.0.0/8",
  "10.0.0.0/8",
  "100.64.0.0/10",
  "127.0.0.0/8",
  // Azure's host agent, which looks public.
  "168.63.129.16/32",
  "169.254.0.0/16",
  "172.16.0.0/12",
  "192.0.0.0/24",
  "192.168.0.0/16",
  "198.18.0.0/15",
  "224.0.0.0/3",
]);

const GLOBAL_V6 = subnets("ipv6", ["2000::/3"]);
/** Teredo and 6to4 carry an IPv4 address, which may be a private one. */
const TUNNELS_V6 = subnets("ipv6", ["2001::/32", "2002::/16"]);

export const isPublicAddress = (address: string): boolean =>
  isIPv4(address)
    ? !SPECIAL_V4.check(address, "ipv4")
    : GLOBAL_V6.check(address, "ipv6") && !TUNNELS_V6.check(address, "ipv6");

export const bareHost = (host: string): string => host.toLowerCase().replace(/^\[|\]$|\.$/g, "");

export const isListed = (host: string, list: readonly string[]): boolean => list.map(bareHost).includes(bareHost(host));

/** Its message follows the name of the URL's field, or "The URL". */
export class AddressError extends Error {}

/** Where a host may be reached. Connect to exactly these: asked a second time, the name could lead somewhere else. */
export async function addressesOf(name: string, allowedHosts: readonly string[]): Promise<LookupAddress[]> {
  const host = bareHost(name);
  const found = await lookup(host, { all: true }).catch((error: NodeJS.ErrnoException) => {
    throw new AddressError(`names the host ${host}, which cannot be found (${error.code})`);
  });
  if (found.every(({ address }) => isPublicAddress(address)) || isListed(host, allowedHosts)) return found;
  throw new AddressError(
    `names ${host}, which has a private address. The operator can list it in TUTTI_ALLOWED_HOSTS.`,
  );
}
