import { lstatSync, mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { environment, type Places } from "../command/launcher.ts";
import type { Host } from "../host/host.ts";
import { contains, realPath } from "../host/paths.ts";
import type { Command, Mount } from "../sandbox.ts";

/** Flags that an older or a setuid bubblewrap lacks. */
export type Features = { size: boolean; disableUserns: boolean };

const SHARED_MEMORY_BYTES = 2 ** 30;

export const seenFrom = (places: Places, { at }: Command): Places => ({
  work: at ?? places.work,
  home: "/home/sandbox",
  tmp: "/tmp",
  given: "/run/sandbox",
});

/** Files that stand in for the host's. */
export function writeStandIns({ given }: Places): void {
  const [uid, gid] = [process.getuid?.(), process.getgid?.()];
  const files = {
    // Java and ssh take the home from here, not from HOME.
    passwd: `sandbox:x:${uid}:${gid}:sandbox:/home/sandbox:/bin/sh\n`,
    group: `sandbox:x:${gid}:\n`,
    hosts: "127.0.0.1 localhost sandbox\n::1 localhost\n",
    empty: "",
    // Maven refuses an empty file.
    "settings.xml": "<settings/>\n",
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(given, name), text);
}

/** Also prepares the places that the mounts need. */
export function bubblewrapArguments(host: Host, features: Features, places: Places, command: Command): string[] {
  const seen = seenFrom(places, command);
  const { network, mounts = [] } = command;
  const secrets = host.secrets(mounts.filter(({ kind }) => kind === "read-only").map(({ from }) => from));
  const tmpfs = (at: string, bytes: number): string[] => [
    ...(features.size ? ["--size", `${bytes}`] : []),
    "--tmpfs",
    at,
  ];
  const writable: { at: string; from: string }[] = [];

  function bind(from: string, at: string): string[] {
    clearWayTo(at);
    writable.push({ at, from });
    return ["--bind", from, at];
  }

  /** An older bubblewrap would follow a planted link out of the sandbox while it makes the mount point. */
  function clearWayTo(at: string): void {
    for (const region of writable.filter((region) => region.at !== at && contains(region.at, at))) {
      let path = region.from;
      for (const name of relative(region.at, at).split("/")) {
        path = join(path, name);
        const found = lstatSync(path, { throwIfNoEntry: false });
        if (found?.isSymbolicLink()) rmSync(path);
        if (!found?.isDirectory()) break;
      }
    }
  }

  function hideSecrets(from: string, at: string): string[] {
    const real = realPath(from) ?? from;
    const inside = secrets.filter((secret) => contains(real, secret));
    const outermost = inside.filter((secret) => !inside.some((outer) => outer !== secret && contains(outer, secret)));
    return outermost.flatMap((secret) => {
      const place = join(at, relative(real, secret));
      clearWayTo(place);
      if (statSync(secret).isDirectory()) return tmpfs(place, 4096);
      return ["--ro-bind", join(places.given, basename(secret) === "settings.xml" ? "settings.xml" : "empty"), place];
    });
  }

  function mount(wanted: Mount): string[] {
    const { from, at = from } = wanted;
    clearWayTo(at);
    if (wanted.kind === "read-only") return ["--ro-bind", from, at, ...hideSecrets(from, at)];
    if (!wanted.changes) return ["--overlay-src", from, "--tmp-overlay", at, ...hideSecrets(from, at)];
    const [upper, work] = [join(wanted.changes, "upper"), join(wanted.changes, "work")];
    for (const folder of [upper, work]) mkdirSync(folder, { recursive: true });
    writable.push({ at, from: upper });
    return ["--overlay-src", from, "--overlay", upper, work, at, ...hideSecrets(from, at)];
  }

  const readable = host.readable(network);
  // One that keeps its path and is there already could lie behind a link, where nothing can be mounted.
  const isThere = ({ at, from }: Mount): boolean =>
    !at &&
    readable.some((path) => contains(path, from) && !secrets.some((it) => contains(path, it) && contains(it, from)));
  const standIns = network ? ["passwd", "group"] : ["passwd", "group", "hosts"];
  return [
    ...["--unshare-all", "--unshare-user", "--die-with-parent", "--new-session", "--as-pid-1", "--cap-drop", "ALL"],
    ...(features.disableUserns ? ["--disable-userns"] : []),
    ...(network ? ["--share-net"] : ["--hostname", "sandbox"]),
    // As root, the kernel's settings in /proc are writable even without a capability.
    ...["--proc", "/proc", "--remount-ro", "/proc"],
    ...["--dev", "/dev", ...tmpfs("/dev/shm", SHARED_MEMORY_BYTES), "--remount-ro", "/dev"],
    ...bind(places.tmp, seen.tmp),
    ...bind(places.home, seen.home),
    ...readable.flatMap((from) => mount({ kind: "read-only", from })),
    ...standIns.flatMap((name) => ["--ro-bind", join(places.given, name), `/etc/${name}`]),
    ...["--ro-bind", places.given, seen.given],
    ...bind(places.work, seen.work),
    ...mounts.filter((wanted) => !isThere(wanted)).flatMap(mount),
    ...["--remount-ro", "/", "--chdir", seen.work],
    ...Object.entries(environment(host, seen, command)).flatMap(([name, value]) => ["--setenv", name, value]),
  ];
}
