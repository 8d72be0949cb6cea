import { readFileSync } from "node:fs";
import { isIP } from "node:net";
import type { ConnectionOptions } from "node:tls";
import type { Redis, RedisOptions } from "ioredis";
import type { RedisAddress } from "./address.ts";
import { ClusterClient, retryDelay, ServerClient } from "./clients.ts";

const OPTIONS = {
  // Commands wait out an outage instead of failing, which BullMQ requires too.
  maxRetriesPerRequest: null,
  // Past one lost DNS query, and before TCP's pauses between attempts grow long.
  connectTimeout: 6000,
  maxLoadingRetryTime: 250,
  // Each of these would need a permission of its own.
  disableClientInfo: true,
  maintNotifications: "disabled",
} satisfies RedisOptions;

const RESEND = 2;
const SERVER_OPTIONS = {
  retryStrategy: retryDelay,
  // A master that has been made a replica. Its name, or the sentinels, now lead to the new one.
  reconnectOnError: ({ message }) => /\bREADONLY\b/.test(message) && RESEND,
} satisfies RedisOptions;

/** A client that has started to connect, and never stops trying. */
export function openClient(address: RedisAddress): Redis {
  const { username, password, db } = address;
  const tls = tlsOptions(address);
  const common = { ...OPTIONS, username, password, tls };
  const server = { ...common, ...SERVER_OPTIONS, db };
  switch (address.kind) {
    case "socket":
      return new ServerClient({ ...server, path: address.path });
    case "server":
      return new ServerClient({ ...server, ...address.endpoint });
    case "sentinel":
      return new ServerClient({
        ...server,
        sentinels: address.endpoints,
        name: address.master,
        sentinelUsername: address.sentinelUsername,
        sentinelPassword: address.sentinelPassword,
        sentinelTLS: tls,
        enableTLSForSentinelMode: tls !== undefined,
        sentinelCommandTimeout: 1000,
        sentinelRetryStrategy: retryDelay,
        sentinelReconnectStrategy: retryDelay,
        // An old master that still lives takes writes, and loses them, until its clients leave.
        failoverDetector: true,
      });
    case "cluster":
      // It has every command that Tutti sends, and `mastersOf` serves for what only a node can answer.
      return new ClusterClient(address.endpoints, {
        redisOptions: common,
        clusterRetryStrategy: retryDelay,
        maxRedirections: Number.POSITIVE_INFINITY,
        // Certificates are for names, so a name is not swapped for its address.
        dnsLookup: (host, found) => found(null, host),
      }) as unknown as Redis;
  }
}

function tlsOptions(address: RedisAddress): ConnectionOptions | undefined {
  if (!address.tls) return undefined;
  const { ca, cert, key, servername } = address.tls;
  const read = (path?: string): Buffer | undefined => (path ? readFileSync(path) : undefined);
  // Node sends no server name by itself, and hosted Redis is often routed by it.
  const ownName = address.kind === "server" && !isIP(address.endpoint.host) ? address.endpoint.host : undefined;
  return { ca: read(ca), cert: read(cert), key: read(key), servername: servername ?? ownName };
}
