import { expect, test } from "vitest";
import { solo } from "../faults/scenes.ts";
import { freePort } from "../support/ports.ts";
import { makeCertificates, ownRedis } from "../support/redis-groups.ts";
import { startStack } from "../support/stack.ts";
import { team } from "../support/team.ts";
import { connectTo, restrict, workOut } from "./workout.ts";

test("the permissions in the manual are enough, with a password that needs encoding", async () => {
  const redis = await ownRedis();
  const password = "p@ss:w/rd+%";
  await restrict(redis, password);
  await workOut(`redis://tutti:${encodeURIComponent(password)}@${redis.host}/3`);
  expect(await redis.admin.acl("LOG")).toEqual([]);
  expect(await redis.admin.info("keyspace")).toMatch(/^# Keyspace\s+db3:\S+\s*$/);
});

test("a password works, and a wrong or missing one is refused at once, without being shown", async () => {
  const { url, host } = await ownRedis({ password: "right-one" });
  await connectTo(url);
  await expect(connectTo(`redis://${host}`)).rejects.toThrow(/NOAUTH.*Check the user and the password/s);
  const { message } = await connectTo(`redis://:wrong-one@${host}`).catch((error) => error);
  expect(message).toMatch(/WRONGPASS/);
  expect(message).not.toContain("wrong-one");
});

test("TLS works with a private authority and a client's certificate, and each fault names its fix", async () => {
  const { ca, cert, key } = makeCertificates("redis.test");
  const port = await freePort();
  await ownRedis({ config: { "tls-port": port, "tls-cert-file": cert, "tls-key-file": key, "tls-ca-cert-file": ca } });
  const url = `rediss://127.0.0.1:${port}`;
  await expect(connectTo(url)).rejects.toThrow("?ca=FILE");
  await expect(connectTo(`${url}?ca=${ca}.gone`)).rejects.toThrow("ca.pem.gone");
  await expect(connectTo(`${url}?ca=${ca}`)).rejects.toThrow("?servername=NAME");
  await expect(connectTo(`${url}?ca=${ca}&servername=redis.test`)).rejects.toThrow("?cert=FILE");

  const redisUrl = `${url}?ca=${ca}&servername=redis.test&cert=${cert}&key=${key}`;
  const stack = await startStack(team(), { settings: { redisUrl } });
  expect((await stack.run(solo())).status).toBe("completed");
});

test("a Redis that evicts keys is refused, though CONFIG is turned off", async () => {
  const { url } = await ownRedis({ config: { "maxmemory-policy": "volatile-lru", "rename-command": "CONFIG " } });
  await expect(connectTo(url)).rejects.toThrow(/evicts keys \(volatile-lru\).*maxmemory-policy to noeviction/);
});

test("a replica, and a plain server under another form of URL, are refused", async () => {
  const { host, port } = await ownRedis();
  const replica = await ownRedis({ config: { replicaof: `127.0.0.1 ${port}` } });
  await expect(connectTo(replica.url)).rejects.toThrow("read-only replica");
  await expect(connectTo(`redis+cluster://${host}`)).rejects.toThrow("leave +cluster out");
  await expect(connectTo(`redis+sentinel://${host}/main`)).rejects.toThrow("leave +sentinel out");
});
