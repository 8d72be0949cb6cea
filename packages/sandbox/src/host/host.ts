import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import type { Env, SandboxSettings } from "../sandbox.ts";
import { findNetworkSettings, type NetworkSettings } from "./network.ts";
import { contains, expand, findProgram, realPath } from "./paths.ts";
import { findToolchains, type Toolchains } from "./toolchains.ts";

const SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32"];

/** Never all of /etc, /etc/ssl or /etc/pki: a service that runs as root could read the private keys there. */
const ETC = [
  "alternatives ld.so.* localtime timezone os-release protocols services mime.types fonts java* maven python3*",
  "ssl/certs ssl/cert.pem ssl/openssl.cnf ca-certificates crypto-policies",
  "pki/ca-trust pki/java pki/tls/certs pki/tls/cert.pem pki/tls/openssl.cnf",
].flatMap((line) => line.split(" "));
const ETC_FOR_NETWORK = ["/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/gai.conf"];

/** What tools keep at the top of their folders. */
const CREDENTIALS = [
  "credentials credentials.toml .npmrc etc/npmrc pip.conf etc/pip.conf .condarc condarc .netrc .env",
  "settings.xml conf/settings.xml libexec/conf/settings.xml .git/config",
].flatMap((line) => line.split(" "));

/** What commands may see of this machine, and what they must not. */
export class Host {
  readonly settings: SandboxSettings;
  readonly env: Env;
  readonly userHome: string;
  readonly toolchains: Toolchains;
  readonly network: NetworkSettings;
  readonly shell: string;
  readonly #system: string[];

  constructor(settings: SandboxSettings, env: Env) {
    this.settings = settings;
    this.env = env;
    this.userHome = resolve(env.HOME || homedir());
    this.toolchains = findToolchains(env, this.userHome);
    this.network = findNetworkSettings(env, this.userHome, settings.setupVariables);
    this.shell = findProgram("bash", ["/bin", ...this.toolchains.path]) ?? "/bin/sh";
    this.#system = [...SYSTEM, ...ETC.flatMap((pattern) => expand("/etc", pattern))];
  }

  /** Tutti's own folders, by their real names. */
  ownFolders(): string[] {
    const { home, redisUrl } = this.settings;
    const sockets = redisUrl?.startsWith("unix:") ? [dirname(decodeURIComponent(new URL(redisUrl).pathname))] : [];
    return [home, ...sockets].flatMap((folder) => realPath(folder) ?? []);
  }

  /** The outermost readable paths. Asked anew for each command, since tools come and go while a service runs. */
  readable(network: boolean): string[] {
    const own = this.ownFolders();
    const home = realPath(this.userHome) ?? this.userHome;
    const wanted = [
      ...this.#system,
      ...this.toolchains.readable,
      ...this.settings.sandboxPaths,
      ...(network ? [...ETC_FOR_NETWORK, ...this.network.readable] : []),
    ];
    const named = wanted.flatMap((path) => {
      const real = realPath(path);
      return real && real !== home && !own.some((folder) => contains(folder, real)) ? [resolve(path), real] : [];
    });
    const paths = [...new Set(named)].sort();
    // The user's home is hidden even inside a readable folder, so what is readable in that home needs its own entry.
    const covers = (outer: string, path: string): boolean =>
      outer !== path && contains(outer, path) && !(contains(outer, home) && contains(home, path));
    return paths.filter((path) => !paths.some((outer) => covers(outer, path)));
  }

  /** Real paths that stay hidden inside a readable one. `shown` are further folders that may hold credentials. */
  secrets(shown: readonly string[]): string[] {
    const prefixes = [...this.toolchains.prefixes, ...this.settings.sandboxPaths, ...shown, "/usr", "/etc/maven"];
    const credentials = [...new Set(prefixes)].flatMap((prefix) => CREDENTIALS.map((name) => join(prefix, name)));
    const others = [this.userHome, this.env.TUTTI_CONFIG ?? "", ...credentials].filter((path) => existsSync(path));
    return [...new Set([...this.ownFolders(), ...others.flatMap((path) => realPath(path) ?? [])])].sort();
  }
}
