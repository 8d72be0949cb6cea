export type Endpoint = { host: string; port: number };

export type RedisAddress = {
  /** Says where it is, and holds no secret. */
  place: string;
  username?: string;
  password?: string;
  sentinelUsername?: string;
  sentinelPassword?: string;
  db: number;
  /** `ca`, `cert` and `key` are paths of files. */
  tls?: { ca?: string; cert?: string; key?: string; servername?: string };
} & (
  | { kind: "socket"; path: string }
  | { kind: "server"; endpoint: Endpoint }
  | { kind: "cluster"; endpoints: Endpoint[] }
  | { kind: "sentinel"; endpoints: Endpoint[]; master: string }
);

const SHAPE = /^(?:redis(s?)(?:\+(sentinel|cluster))?):\/\/(?:([^/?#]*)@)?([^/?#@]+)(?:\/([^?#@]*))?(?:\?([^#]*))?$/i;
const TLS_OPTIONS = ["ca", "cert", "key", "servername"];
const SENTINEL_OPTIONS = ["sentinelUsername", "sentinelPassword"];
const MALFORMED = "is not a valid URL; percent-encode any special character in its password";

/** A list of hosts is more than `URL` can read. An error repeats no part of the URL, which may be a password. */
export function parseRedisUrl(url: string): RedisAddress {
  if (/^unix:\/\/\/./.test(url)) {
    const path = decode(new URL(url).pathname);
    return { kind: "socket", path, place: path, db: 0 };
  }
  if (!/^rediss?(\+sentinel|\+cluster)?:\/\/./i.test(url))
    throw new Error("must start with redis://, rediss://, redis+sentinel://, redis+cluster:// or unix:///");
  const [, secure, form, login = "", hosts, path = "", query = ""] = SHAPE.exec(url) ?? [];
  if (!hosts) throw new Error(MALFORMED);
  const kind = form?.toLowerCase();
  const endpoints = hosts.split(",").map((host) => endpointOf(host, kind === "sentinel" ? 26379 : 6379));
  const allowed = [...(secure ? TLS_OPTIONS : []), ...(kind === "sentinel" ? SENTINEL_OPTIONS : [])];
  const { sentinelUsername, sentinelPassword, ...tls } = optionsIn(query, allowed);
  if (!tls.cert !== !tls.key) throw new Error("needs both cert and key, or neither");
  const [username, password] = halves(login, ":").map((part) => decode(part) || undefined);
  if (username && !password) throw new Error("names a user but no password; write :PASSWORD@ or USER:PASSWORD@");
  const common = { place: hosts, username, password, tls: secure ? tls : undefined };

  if (kind === "sentinel") {
    const [master, db] = halves(path, "/").map(decode);
    if (!master) throw new Error("must name the master, as in redis+sentinel://a:26379,b:26379/mymaster");
    return { ...common, kind, endpoints, master, db: databaseOf(db), sentinelUsername, sentinelPassword };
  }
  const db = databaseOf(path);
  if (kind === "cluster") {
    if (db > 0) throw new Error("names a database, but a cluster has only one");
    return { ...common, kind, endpoints, db };
  }
  const [endpoint, second] = endpoints;
  if (!endpoint || second) throw new Error("lists several hosts, so it needs redis+sentinel:// or redis+cluster://");
  return { ...common, kind: "server", endpoint, db };
}

function endpointOf(text: string, usualPort: number): Endpoint {
  const url = `redis://${text.trim()}`;
  if (!URL.canParse(url) || !text.trim()) throw new Error(MALFORMED);
  const { hostname, port } = new URL(url);
  return { host: hostname.replace(/^\[|\]$/g, ""), port: port ? Number(port) : usualPort };
}

/** Not `URLSearchParams`, which would turn a plus in a password into a space. */
function optionsIn(query: string, allowed: string[]): Record<string, string | undefined> {
  const pairs = query ? query.split("&").map((pair) => halves(pair, "=").map(decode)) : [];
  if (pairs.some(([name = ""]) => !allowed.includes(name))) {
    const tls = `rediss:// takes ${TLS_OPTIONS.join(", ")}`;
    throw new Error(`has an unknown option after "?": ${tls}; +sentinel takes ${SENTINEL_OPTIONS.join(", ")}`);
  }
  return Object.fromEntries(pairs);
}

function databaseOf(text = ""): number {
  if (!/^\d*$/.test(text)) throw new Error("must end in a database's number, such as /0, or in nothing");
  return Number(text);
}

function halves(text: string, mark: string): string[] {
  const [first = "", ...rest] = text.split(mark);
  return [first, rest.join(mark)];
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw new Error(MALFORMED);
  }
}
