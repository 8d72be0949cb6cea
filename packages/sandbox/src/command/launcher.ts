import { join } from "node:path";
import type { Host } from "../host/host.ts";
import type { Command } from "../sandbox.ts";

/** A session's folders, as the service or as a command sees them. */
export type Places = {
  work: string;
  home: string;
  tmp: string;
  /** What the service writes and commands only read: the command's text and settings. */
  given: string;
};

/** The launcher writes to this descriptor once the sandbox stands, and gives up if the service is no longer there. */
export const STARTED_FD = 3;

/**
 * The first program in the sandbox. It makes the links in HOME from in there, where a link that a command has planted
 * leads nowhere else. A link with no target is one to remove.
 */
const LAUNCHER = `
echo >&${STARTED_FD} || exit
exec ${STARTED_FD}>&-
shell=$1 script=$2
{
  ulimit -c 0; ulimit -u "$3" || ulimit -p "$3"; ulimit -f "$4"; ulimit -d "$5"
  shift 5
  while [ $# -gt 0 ]; do
    if [ -z "$2" ]; then [ ! -L "$1" ] || rm "$1"
    elif [ ! -e "$1" ]; then mkdir -p "\${1%/*}" && ln -sf "$2" "$1"
    fi
    shift 2
  done
} 2>/dev/null
"$shell" "$script"
exit $?`;

export const scriptIn = ({ given }: Places): string => join(given, "command");
export const settingIn = ({ given }: Places, name: string): string => join(given, name.replaceAll("/", "-"));

/** The program and its arguments. The command itself is in a file: no other shell parses it, and no `ps` shows it. */
export function launcher(host: Host, seen: Places, { network }: Command): string[] {
  const { processes, fileMb, memoryMb } = host.settings.sandboxLimits;
  const limits = [processes, fileMb * 2048, memoryMb * 1024].map(String);
  // The user's caches are read-only, so `setup` gets empty ones instead, which later commands then use.
  const caches = Object.entries(host.toolchains.links).map(([name, target]) => [
    join(seen.home, name),
    network && name.includes("/") ? "" : target,
  ]);
  const settings = Object.keys(host.network.files).map((name) => [join(seen.home, name), settingIn(seen, name)]);
  return [
    "/bin/sh",
    "-c",
    LAUNCHER,
    "sandbox",
    host.shell,
    scriptIn(seen),
    ...limits,
    ...caches.flat(),
    ...settings.flat(),
  ];
}

/** All of a command's variables. Nothing is inherited. */
export function environment(host: Host, seen: Places, command: Command): Record<string, string> {
  const { network, ownVariablesOnly, env = {} } = command;
  const forNetwork = ownVariablesOnly ? {} : host.network.variables;
  return {
    CI: "1",
    NO_COLOR: "1",
    TERM: "dumb",
    LANG: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8",
    USER: "sandbox",
    HOME: seen.home,
    TMPDIR: seen.tmp,
    ...host.toolchains.variables,
    // Or cargo would ask the registry before it looks in its cache.
    ...(network ? forNetwork : { CARGO_NET_OFFLINE: "true" }),
    ...env,
    PATH: [...(env.PATH ? [env.PATH] : []), ...host.toolchains.path].join(":"),
  };
}
