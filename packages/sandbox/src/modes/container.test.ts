import * as fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { isRoot, KEY, makeMachine, startService } from "../testing/machine.ts";
import { CAPABILITIES } from "./container.ts";
import { FIRST_ID, IDS } from "./container-users.ts";

const start = (options = {}, machine = makeMachine()) =>
  startService(machine, { ...options, settings: { sandbox: "container", ...options.settings } });

test("the firewall names the ids that sessions get", () => {
  const rules = fs.readFileSync(new URL("../../container/tutti-firewall", import.meta.url), "utf8");

  expect(rules).toContain(`meta skgid ${FIRST_ID}-${FIRST_ID + IDS - 1} `);
});

describe.skipIf(!isRoot)("as root in a container", () => {
  test("each session has a user of its own with no capability, and nothing falls short", async () => {
    const service = await start();
    const other = await service.open();

    expect(service.sandbox).toMatchObject({ kind: "container", shortcomings: [], canMount: false });
    expect(new Set([await service.say("id -u"), await other.say("id -u"), "0"]).size).toBe(3);
    expect(await service.say("grep -E 'CapPrm|NoNewPrivs' /proc/self/status")).toMatch(/^CapPrm:\s0+\nNoNewPrivs:\s1$/);
    expect((await service.call("outside", "nft list ruleset")).output).toContain("not permitted");
    await expect(service.run("true", { at: "/work" })).rejects.toThrow("cannot mount");
  });

  test("no packet leaves by another interface, and none goes out as UDP, as a DNS query would", async () => {
    const service = await start();

    for (const command of ["echo > /dev/udp/127.0.0.11/53", "echo > /dev/udp/198.51.100.2/53"]) {
      expect((await service.run(command, { network: true })).exitCode).toBe(0);
      expect(await service.say(command)).toContain("not permitted");
    }
    // The far end of the namespace's one cable has nobody on it, so only the firewall can answer with a refusal.
    const connect = "timeout 1 bash -c ': < /dev/tcp/198.51.100.2/80'";
    expect(await service.say(connect)).toContain("Connection refused");
    expect(await service.say(connect, { network: true })).not.toContain("Connection refused");
  });

  test("without the firewall, the open network is a shortcoming", async () => {
    const service = await start({ firewall: false });
    const port = await service.call("listen", "127.0.0.1");

    expect(service.sandbox.shortcomings).toEqual([expect.stringContaining("can reach the network")]);
    expect((await service.run(`: < /dev/tcp/127.0.0.1/${port}`)).exitCode).toBe(0);
  });

  test.each(Object.keys(CAPABILITIES))("without %s, the shared user is a shortcoming", async (without) => {
    const { sandbox, say } = await start({ without });

    expect(sandbox.shortcomings[0]).toMatch(new RegExp(`can read its keys.*lacks CAP_${without}\\.`));
    expect(await say("env")).not.toContain(KEY);
  });

  test("a settings file that all may read is a shortcoming", async () => {
    const machine = makeMachine();
    const file = machine.write("tutti.yaml");

    const { sandbox } = await start({ env: { TUTTI_CONFIG: file } }, machine);

    expect(sandbox.shortcomings).toEqual([expect.stringContaining(`Commands can read ${file}.`)]);
  });

  test("what a command leaves in the shared /tmp is its own, and goes with the session", async () => {
    const service = await start();
    const other = await service.open();
    const file = await service.say("f=$(mktemp -u -p /tmp); echo mine > $f; echo $f");

    expect([await service.say(`cat ${file}`), await other.say(`cat ${file}`)]).toEqual([
      "mine",
      expect.stringContaining("Permission denied"),
    ]);
    await service.close();
    expect(fs.existsSync(file)).toBe(false);
  });

  test("a hard link to a file of root's does not make it the command's", async () => {
    const machine = makeMachine();
    const { folder, run } = await start({}, machine);
    fs.linkSync(machine.write("roots"), join(folder, "linked"));

    expect((await run("echo mine > linked")).exitCode).toBe(1);
  });

  test("a process that kills whatever else runs as its user is still ended", async () => {
    const { run, call } = await start();

    await run("setsid bash -c 'sleep 0.2; while :; do kill -9 -1; done' & sleep 5");

    expect(
      (await call("outside", "grep -ls '^Uid:.4' /proc/[0-9]*/status | xargs -r grep -Ls '^State:.Z'")).output,
    ).toBe("");
  });

  test("the folders of a service that died are cleared away by the next", async () => {
    const machine = makeMachine();
    const { folder, call } = await start({}, machine);
    await call("die");

    await start({}, machine);

    expect(fs.existsSync(folder)).toBe(false);
  });
});
