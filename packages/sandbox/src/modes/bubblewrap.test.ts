import * as fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { findOnPath } from "../../../../scripts/path.mjs";
import { Host } from "../host/host.ts";
import { canBeNobody, isLinux, makeMachine, settingsOf, startService } from "../testing/machine.ts";
import { openBubblewrap } from "./bubblewrap.ts";
import { adviceFor } from "./bubblewrap-advice.ts";

function withBwrap(body) {
  const machine = makeMachine();
  machine.write("tools/bwrap", `#!/bin/sh\n${body}`);
  return startService(machine);
}

describe.skipIf(!isLinux).each(canBeNobody ? [false, true] : [false])("without privileges: %s", (nobody) => {
  test("only the session's folders take files, and the kernel's settings and private keys are out of reach", async () => {
    const { say } = await startService(makeMachine(), { nobody });

    const writable =
      "for p in / /etc /usr /dev /run/sandbox /proc/sys/kernel/core_pattern /tmp ~ . /dev/shm; do [ -w $p ] && echo $p; done";
    expect((await say(writable)).split("\n")).toEqual(["/tmp", "/home/sandbox", ".", "/dev/shm"]);
    expect(await say("ls -d /etc/shadow /etc/ssl/private /var /sys 2>/dev/null")).toBe("");
    expect(await say("grep CapEff /proc/self/status")).toMatch(/\s0+$/);
  });

  test("the folder can be shown at another path, with read-only mounts on it", async () => {
    const machine = makeMachine();
    const from = join(machine.write("packages/dep", "text "), "..");
    const { say } = await startService(machine, { nobody });
    const mounts = [
      { kind: "read-only", from, at: "/project/node_modules" },
      { kind: "read-only", from },
      { kind: "read-only", from: "/bin/sh" },
    ];

    const seen = await say(`cat node_modules/dep '${from}/dep'; pwd; touch node_modules/x`, { at: "/project", mounts });

    expect(seen).toMatch(/^text text \/project\n.*Read-only file system$/);
    await expect(say("true", { mounts: [{ kind: "read-only", from: "/absent" }] })).rejects.toThrow(
      /NoSandbox.*absent/,
    );
  });

  test("an overlay takes writes, keeps them if asked to, and leaves its source alone", async ({ skip }) => {
    const machine = makeMachine();
    const file = machine.write("packages/dep", "old\n");
    const { say, sandbox } = await startService(machine, { nobody });
    if (!sandbox.canOverlay) skip();
    const append = (changes) =>
      say("echo new >> deps/dep; cat deps/dep", {
        at: "/project",
        mounts: [{ kind: "overlay", from: join(file, ".."), at: "/project/deps", changes }],
      });
    const changes = join(machine.base, "changes");

    expect([await append(), await append()]).toEqual(["old\nnew", "old\nnew"]);
    expect([await append(changes), await append(changes)]).toEqual(["old\nnew", "old\nnew\nnew"]);
    expect(fs.readFileSync(file, "utf8")).toBe("old\n");
  });

  test("a link that a command left where a mount goes is not followed", async () => {
    const machine = makeMachine();
    const from = join(machine.write("packages/dep", "text"), "..");
    const { say } = await startService(machine, { nobody });
    await say(`ln -s '/oldroot${machine.home}' app`);

    const seen = await say("cat app/deps/dep", { at: "/p", mounts: [{ kind: "read-only", from, at: "/p/app/deps" }] });

    expect(seen).toBe("text");
    expect(fs.existsSync(join(machine.home, "deps"))).toBe(false);
  });
});

describe.skipIf(!isLinux)("the probe", () => {
  test("an older bubblewrap works, without overlays and with a shortcoming", async () => {
    const real = findOnPath("bwrap");
    const { sandbox, say } = await withBwrap(
      `[ "$1" = --help ] || exec '${real}' "$@"; '${real}' --help | grep -Ev 'overlay|--size|--disable-userns'`,
    );

    expect(sandbox.canOverlay).toBe(false);
    expect(sandbox.shortcomings.join()).toContain("user namespaces");
    expect(await say("echo works")).toBe("works");
  });

  test("a bubblewrap that fails is an error with its words and the way out", async () => {
    const failing = '[ "$1" = --help ] && exit; echo "bwrap: setting up uid map: Permission denied" >&2; exit 1';

    await expect(withBwrap(failing)).rejects.toThrow(/^NoSandbox: .*uid map: Permission denied\n.*namespaces/);
  });

  test("a missing bubblewrap is an error that says how to install it", async () => {
    const { home } = makeMachine();
    const host = new Host(settingsOf({ home }), { HOME: home });
    host.toolchains.path = [home];

    await expect(openBubblewrap(host)).rejects.toThrow("apt-get install bubblewrap");
  });
});

test.each([
  [{ "/.dockerenv": "" }, "bwrap: No permissions to create new namespace", /^Docker.*TUTTI_SANDBOX=container/],
  [
    { "/proc/sys/kernel/apparmor_restrict_unprivileged_userns": "1\n" },
    "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted",
    /profile tutti-bwrap "\/some\/bwrap".*apparmor_parser/s,
  ],
  [{ "/proc/sys/kernel/unprivileged_userns_clone": "0\n" }, "Creating new namespace failed", /userns_clone=1/],
  [{}, "bwrap: Unknown option --as-pid-1", /too old/],
])("the advice fits the machine: %o", (files, failure, advice) => {
  expect(adviceFor("/some/bwrap", failure, (path) => files[path])).toMatch(advice);
});
