import { realPath, textOf } from "../host/paths.ts";

const IN_A_CONTAINER = "In a container, set TUTTI_SANDBOX=container instead, as docker-compose.yml does.";

export const NOT_INSTALLED =
  "Commands need bubblewrap, and there is no bwrap on PATH. Install it with `sudo apt-get install bubblewrap` " +
  `(dnf, pacman and conda-forge use the same name). ${IN_A_CONTAINER}`;

/** The way to fix a failed probe. `read` gives the text of a file of this machine, if it has one. */
export function adviceFor(program: string, failure: string, read = textOf): string {
  const kernel = (name: string): string | undefined => read(`/proc/sys/${name}`)?.trim();
  if (/Unknown option/.test(failure)) return "This bubblewrap is too old. Install version 0.4 or later.";
  if (!/namespace|[ug]id map|RTM_NEW|mount proc|make \/ slave|pivot_root/i.test(failure)) {
    return "Check TUTTI_SANDBOX_PATHS, and that the folder for temporary files is writable.";
  }
  if (
    ["/.dockerenv", "/run/.containerenv", "/run/secrets/kubernetes.io/serviceaccount/namespace"].some(
      (path) => read(path) !== undefined,
    )
  ) {
    return `Docker and its like do not let bubblewrap make namespaces. ${IN_A_CONTAINER}`;
  }
  if (kernel("kernel/apparmor_restrict_unprivileged_userns") === "1") {
    return `Ubuntu's AppArmor rule keeps bubblewrap from making namespaces. Allow it once, with:

sudo tee /etc/apparmor.d/tutti-bwrap <<'END'
abi <abi/4.0>,
profile tutti-bwrap "${realPath(program) ?? program}" flags=(unconfined) {
  userns,
}
END
sudo apparmor_parser -r /etc/apparmor.d/tutti-bwrap`;
  }
  const fix =
    kernel("kernel/unprivileged_userns_clone") === "0"
      ? "kernel.unprivileged_userns_clone=1"
      : "user.max_user_namespaces=15000";
  return `Bubblewrap needs user namespaces, which \`sudo sysctl ${fix}\` turns on. ${IN_A_CONTAINER}`;
}
