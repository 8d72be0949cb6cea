import { expect, test } from "vitest";
import { parseRedisUrl } from "./address.ts";

test.each([
  ["redis://cache", { kind: "server", endpoint: { host: "cache", port: 6379 }, db: 0, tls: undefined }],
  ["REDIS://me:p%2Fw@d@[::1]:7/2", { username: "me", password: "p/w@d", endpoint: { host: "::1", port: 7 }, db: 2 }],
  ["rediss://:a:b@cache/?ca=/my%20ca.pem", { username: undefined, password: "a:b", tls: { ca: "/my ca.pem" } }],
  [
    "redis+sentinel://:pw@a,b:2/main/1?sentinelPassword=x+y=",
    {
      endpoints: [
        { host: "a", port: 26379 },
        { host: "b", port: 2 },
      ],
      master: "main",
      db: 1,
      sentinelPassword: "x+y=",
      place: "a,b:2",
    },
  ],
  ["rediss+cluster://a", { kind: "cluster", endpoints: [{ host: "a", port: 6379 }], tls: {} }],
  ["unix:///my%20run/redis.sock", { kind: "socket", path: "/my run/redis.sock" }],
])("%s is read", (url, address) => {
  expect(parseRedisUrl(url)).toMatchObject(address);
});

test.each([
  ["localhost:6379", "must start with"],
  ["redis://:hunter/2@cache", "percent-encode"],
  ["redis://:hunter%2@cache", "percent-encode"],
  ["redis://:hunter?2@cache", "percent-encode"],
  ["redis://hunter2@cache", "no password"],
  ["redis://cache:99999", "not a valid URL"],
  ["redis://a,b", "several hosts"],
  ["redis://cache/main", "database's number"],
  ["redis://cache?ca=hunter", "rediss:// takes ca"],
  ["rediss://cache?cert=a", "both cert and key"],
  ["redis+sentinel://a,b", "name the master"],
  ["redis+cluster://a,/", "not a valid URL"],
  ["redis+cluster://a/1", "only one"],
])("%s is refused, and not repeated", (url, reason) => {
  expect(() => parseRedisUrl(url)).toThrow(reason);
  expect(() => parseRedisUrl(url)).not.toThrow("hunter");
});
