import { BlockList, isIPv4 } from "node:net";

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
