import { expect, test } from "vitest";
import { isPublicAddress } from "./address.ts";

test("private, loopback, link-local and tunnelled addresses are not public", () => {
  const special = [
    ...["0.0.0.0", "10.1.2.3", "100.64.0.1", "127.9.9.9", "169.254.1.1", "172.31.255.255", "192.168.0.1", "224.0.0.1"],
    ...["::", "::1", "fe80::1", "fd00::1", "ff02::1", "::ffff:127.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "2001::1"],
  ];
  const open = ["203.0.113.7", "172.32.0.1", "100.128.0.1", "2001:db8::1"];
  expect([...special, ...open].filter(isPublicAddress)).toEqual(open);
});
