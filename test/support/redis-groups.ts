import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Redis } from "ioredis";
import { expect, onTestFinished } from "vitest";
import { freePort } from "./ports.ts";
import { spawnRedis, startLocalRedis } from "./redis.ts";

const SLOTS = 16384;
const QUICK_SYNC = { "repl-diskless-sync-delay": 0 };

function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "tutti-test-redis-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

function connectAsAdmin(url) {
  const admin = new Redis(url, { retryStrategy: () => 50, maxRetriesPerRequest: null }).on("error", () => {});
  onTestFinished(() => admin.disconnect());
  return admin;
}

/** A server for the length of one test, and a client that may do anything on it. */
export async function ownRedis(options = {}) {
  const redis = await startLocalRedis(options);
  onTestFinished(() => redis.stop());
  const { host, port } = new URL(redis.url);
  const admin = connectAsAdmin(redis.url);
  // WAIT is for its own connection's last write, so one is made. On a cluster this key is on the first master.
  const replicated = () => admin.set("{b}mark", "").then(() => admin.wait(1, 0));
  return { ...redis, host, port: Number(port), admin, replicated };
}

const infoOf = ({ admin }, section) => expect.poll(() => admin.info(section), { interval: 25 });

/** A master, its replica and three sentinels. `password` is the servers', and `sentinelPassword` the sentinels' own. */
export async function startSentinels({ password, sentinelPassword }) {
  const config = { ...QUICK_SYNC, masterauth: password };
  const master = await ownRedis({ password, config });
  const replica = await ownRedis({ password, config: { ...config, replicaof: `127.0.0.1 ${master.port}` } });
  await infoOf(replica, "replication").toContain("master_link_status:up");

  const folder = scratchFolder();
  const startSentinel = async () => {
    const port = await freePort();
    const file = join(folder, `${port}.conf`);
    const own = [`monitor main 127.0.0.1 ${master.port} 2`, `auth-pass main ${password}`];
    const quick = ["down-after-milliseconds main 1000", "failover-timeout main 3000"];
    const lines = ["bind 127.0.0.1", `port ${port}`, `requirepass ${sentinelPassword}`];
    writeFileSync(file, [...lines, ...[...own, ...quick].map((line) => `sentinel ${line}`)].join("\n"));
    onTestFinished(await spawnRedis([file, "--sentinel"]));
    return { host: `127.0.0.1:${port}`, admin: connectAsAdmin(`redis://:${sentinelPassword}@127.0.0.1:${port}`) };
  };
  const sentinels = [await startSentinel(), await startSentinel(), await startSentinel()];
  for (const sentinel of sentinels) await infoOf(sentinel, "sentinel").toContain("slaves=1,sentinels=3");
  const hosts = sentinels.map(({ host }) => host).join(",");
  const url = `redis+sentinel://:${password}@${hosts}/main?sentinelPassword=${sentinelPassword}`;
  return { url, master, replica, sentinels };
}

/** Three masters, of which the first `replicated` each have a replica. */
export async function startCluster({ replicated = 0, config = {} } = {}) {
  const startNode = async () => {
    const busPort = await freePort();
    const own = { "cluster-enabled": "yes", "cluster-port": busPort, "cluster-node-timeout": 1500 };
    return { ...(await ownRedis({ config: { ...QUICK_SYNC, ...own, ...config } })), busPort };
  };
  const nodes = [];
  while (nodes.length < 3 + replicated) nodes.push(await startNode());
  const [masters, replicas] = [nodes.slice(0, 3), nodes.slice(3)];
  for (const [place, { admin }] of masters.entries()) {
    const [first, next] = [place, place + 1].map((third) => Math.round((third * SLOTS) / 3));
    await admin.cluster("SET-CONFIG-EPOCH", place + 1);
    await admin.cluster("ADDSLOTSRANGE", first, next - 1);
  }
  for (const [place, { admin }] of nodes.entries())
    for (const { port, busPort } of nodes.slice(place + 1)) await admin.cluster("MEET", "127.0.0.1", port, busPort);
  for (const { admin } of nodes)
    await expect.poll(() => admin.cluster("INFO"), { interval: 25 }).toContain("cluster_state:ok");
  for (const [place, replica] of replicas.entries()) {
    await replica.admin.cluster("REPLICATE", await masters[place].admin.cluster("MYID"));
    await infoOf(replica, "replication").toContain("master_link_status:up");
  }
  for (const { admin } of masters)
    await expect.poll(async () => (await admin.cluster("NODES")).split("slave").length - 1).toBe(replicated);
  return { url: `redis+cluster://${masters.map(({ host }) => host).join(",")}`, masters, replicas };
}

/** The files of a private authority, and of a certificate that it signed for `name`. */
export function makeCertificates(name) {
  const cwd = scratchFolder();
  const openssl = (command) => execFileSync("openssl", command.split(" "), { cwd, stdio: "pipe" });
  const newKey = "-newkey rsa:2048 -nodes";
  writeFileSync(join(cwd, "names"), `subjectAltName=DNS:${name}\n`);
  openssl(`req -x509 ${newKey} -subj /CN=authority -keyout ca.key -out ca.pem`);
  openssl(`req ${newKey} -subj /CN=${name} -keyout key.pem -out request.pem`);
  openssl("x509 -req -in request.pem -CA ca.pem -CAkey ca.key -set_serial 1 -extfile names -out cert.pem");
  return { ca: join(cwd, "ca.pem"), cert: join(cwd, "cert.pem"), key: join(cwd, "key.pem") };
}
