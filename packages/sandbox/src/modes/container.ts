import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmod, chown, mkdir } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { environment, launcher, type Places } from "../command/launcher.ts";
import { type Mode, makeRoot, openSession, probe, probeBasics, refuseMounts } from "../command/session.ts";
import type { Host } from "../host/host.ts";
import { findProgram, runProgram, SYSTEM_ENV, SYSTEM_PATH, textOf } from "../host/paths.ts";
import { NoSandbox, type Sandbox } from "../sandbox.ts";
import { claimUser, IDS, prepareUsers, type User, watchUser } from "./container-users.ts";
import { endedAsGroup } from "./watchdog.ts";

/** What it takes to give commands their own users, each with its bit in the kernel's mask. */
export const CAPABILITIES = { CHOWN: 0, DAC_OVERRIDE: 1, FOWNER: 3, KILL: 5, SETGID: 6, SETUID: 7 };

export async function openContainer(host: Host): Promise<Sandbox> {
  const setpriv = findProgram("setpriv", SYSTEM_PATH);
  const lacking = [
    ...(process.getuid?.() === 0 ? [] : ["the user root"]),
    ...lackingCapabilities(),
    ...(setpriv ? [] : ["setpriv from util-linux"]),
  ];
  const hasUsers = setpriv && lacking.length === 0;
  const open = hasUsers ? await withOwnUsers(host, setpriv) : withServiceUser(host);
  await probeBasics(open);
  const shortcomings = [
    ...(hasUsers
      ? await readableSecrets(host, open)
      : [
          "Commands run as the service's own user: they can read its keys, its home and other agents' copies, and can " +
            `leave processes behind. The container lacks ${lacking.join(", ")}.`,
        ]),
    ...((await isNetworkClosed(open))
      ? []
      : ["Commands can reach the network. Start the container through tutti-firewall, as docker-compose.yml does."]),
  ];
  return { kind: "container", shortcomings, canMount: false, canOverlay: false, open };
}

function lackingCapabilities(): string[] {
  const mask = BigInt(`0x${textOf("/proc/self/status")?.match(/^CapEff:\s*(\w+)/m)?.[1] ?? 0}`);
  return Object.entries(CAPABILITIES).flatMap(([name, bit]) => ((mask >> BigInt(bit)) & 1n ? [] : `CAP_${name}`));
}

async function withOwnUsers(host: Host, setpriv: string): Promise<Sandbox["open"]> {
  const sessions = await prepareUsers();
  await mkdir(host.settings.home, { recursive: true, mode: 0o700 });
  // If this fails, as on a read-only volume, the probe finds out whether it matters.
  await chmod(host.settings.home, 0o700).catch(() => {});
  return async () => {
    const user = await claimUser(sessions);
    await mkdir(user.root, { mode: 0o700 });
    return openSession(host, user.root, (places) => ownUserMode(host, setpriv, user, places));
  };
}

function ownUserMode(host: Host, setpriv: string, { uid, root, release }: User, places: Places): Mode {
  // The firewall goes by the group, so `setup` gets one from beyond its range.
  const groupFor = (network: boolean): number => (network ? uid + IDS : uid);
  return {
    async prepare({ network }, pipe) {
      // A file of root's with a second name may be a command's hard link to one outside.
      const isOurs = ["(", "-type", "d", "-o", "-links", "1", "-o", "!", "-user", "0", ")"];
      const handOver = ["!", "-user", `${uid}`, ...isOurs, "-exec", "chown", "-h", `${uid}:${uid}`, "{}", "+"];
      await Promise.all([
        runProgram("find", [places.work, places.home, places.tmp, ...handOver], { env: SYSTEM_ENV }),
        runProgram("chmod", ["-R", "a+rX", places.given], { env: SYSTEM_ENV }),
        ...[places.work, places.home, places.tmp].map((folder) => chmod(folder, 0o700)),
        chown(pipe, uid, uid),
        chown(root, 0, groupFor(network)).then(() => chmod(root, 0o710)),
      ]);
    },
    start(command, stdio) {
      refuseMounts(command);
      const end = watchUser(uid);
      // The umask keeps what a command leaves in the container's shared /tmp from the others.
      const guarded = ["--no-new-privs", "/bin/sh", "-c", 'umask 077; exec "$@"', "sandbox"];
      const child = spawn(setpriv, [...guarded, ...launcher(host, places, command)], {
        uid,
        gid: groupFor(command.network),
        cwd: places.work,
        env: environment(host, places, command),
        stdio,
        detached: true,
      });
      return { child, end };
    },
    release,
  };
}

function withServiceUser(host: Host): Sandbox["open"] {
  return async (parent) =>
    openSession(host, await makeRoot(parent), (places) => ({
      start(command, stdio) {
        refuseMounts(command);
        const [program = "", ...args] = launcher(host, places, command);
        const env = environment(host, places, command);
        return endedAsGroup(spawn(program, args, { cwd: places.work, env, stdio, detached: true }));
      },
    }));
}

/** Only file modes guard these here, so a command tries each. */
async function readableSecrets(host: Host, open: Sandbox["open"]): Promise<string[]> {
  const paths = [...host.ownFolders(), ...(host.env.TUTTI_CONFIG ? [host.env.TUTTI_CONFIG] : [])];
  const { output } = await probe(open, () => ({
    command: 'echo "$PATHS" | while read -r path; do if [ -r "$path" ] || [ -x "$path" ]; then echo "$path"; fi; done',
    env: { PATHS: paths.join("\n") },
  }));
  return (output.match(/.+/g) ?? []).map((path) => `Commands can read ${path}. Keep it to root with chmod go-rwx.`);
}

/** Whether the firewall stands: a server of the service's is out of a command's reach, and within that of `setup`. */
async function isNetworkClosed(open: Sandbox["open"]): Promise<boolean> {
  const server = createServer((socket) => socket.destroy());
  await once(server.listen(0, "127.0.0.1"), "listening").catch((error: Error) => {
    throw new NoSandbox(`The container's loopback does not work: ${error.message}`);
  });
  const env = { PORT: `${(server.address() as AddressInfo).port}` };
  const reaches = async (network: boolean): Promise<boolean> =>
    (await probe(open, () => ({ command: ': < "/dev/tcp/127.0.0.1/$PORT"', env, network }))).exitCode === 0;
  const [byCommand, bySetup] = await Promise.all([reaches(false), reaches(true)]).finally(() => server.close());
  return bySetup && !byCommand;
}
