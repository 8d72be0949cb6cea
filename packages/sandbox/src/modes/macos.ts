import { spawn } from "node:child_process";
import { environment, launcher, type Places } from "../command/launcher.ts";
import { makeRoot, openSession, probeBasics, refuseMounts } from "../command/session.ts";
import type { Host } from "../host/host.ts";
import { contains, realPath } from "../host/paths.ts";
import { type Command, NoSandbox, type Sandbox } from "../sandbox.ts";
import { endedAsGroup } from "./watchdog.ts";

const SYSTEM = [
  "/System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes /Library/Apple /Library/Developer",
  "/Library/Frameworks /Library/Java /Applications/Xcode.app /private/var/select /private/var/db/timezone",
  "/private/var/db/dyld /private/etc/hosts",
].flatMap((line) => line.split(" "));

const BASE = `(version 1)
(deny default)
(allow process-exec process-fork ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))`;

const NETWORK = `(allow system-socket)
(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.SystemConfiguration.configd"))`;

const LOOPBACK = `(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))`;

/** The arguments of sandbox-exec. Later rules win. Paths are parameters, so that none is read as a rule. */
export function seatbeltArguments(host: Host, places: Places, { network, mounts = [] }: Command): string[] {
  const parameters: string[] = [];
  const rule = (action: string, path: string): string =>
    `(${action} (subpath (param "P${parameters.push(path) - 1}")))`;
  const mounted = mounts.map(({ from }) => realPath(from) ?? from);
  const reads = [...SYSTEM, ...host.readable(network), ...mounted].map((path) => ({
    path,
    action: "allow file-read*",
  }));
  const secrets = host.secrets(mounted).map((path) => ({ path, action: "deny file-read*" }));
  const own = [places.work, places.home, places.tmp];
  const profile = [
    BASE,
    network ? NETWORK : LOOPBACK,
    // From the outside in: a toolchain in the hidden home is readable, and the credentials in it are not.
    ...[...reads, ...secrets.filter(({ path }) => reads.some((read) => contains(read.path, path)))]
      .sort((a, b) => a.path.length - b.path.length)
      .map(({ action, path }) => rule(action, path)),
    rule("allow file-read*", places.given),
    ...own.map((path) => rule("allow file-read* file-write* network-bind network-outbound", path)),
    // Programs look at every folder on the way to their own.
    "(allow file-read-metadata)",
  ];
  return [...parameters.flatMap((path, index) => ["-D", `P${index}=${path}`]), "-p", profile.join("\n")];
}

export async function openMacos(host: Host): Promise<Sandbox> {
  const open: Sandbox["open"] = async (parent) =>
    openSession(host, await makeRoot(parent), (places) => ({
      start(command, stdio) {
        refuseMounts(command);
        const args = [...seatbeltArguments(host, places, command), ...launcher(host, places, command)];
        const env = environment(host, places, command);
        return endedAsGroup(spawn("/usr/bin/sandbox-exec", args, { cwd: places.work, env, stdio, detached: true }));
      },
    }));
  await probeBasics(open).catch((error: Error) => {
    throw new NoSandbox(
      `${error.message}\nsandbox-exec does not work inside another sandbox. Start Tutti from a plain terminal, or with Docker Compose.`,
    );
  });
  const shortcomings = [
    "On macOS, commands can reach servers on this machine's loopback, and can tell which files exist outside their copy.",
    "On macOS, a process that leaves its process group can outlive its command.",
  ];
  return { kind: "macos", shortcomings, canMount: false, canOverlay: false, open };
}
