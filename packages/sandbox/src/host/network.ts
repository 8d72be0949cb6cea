import { isAbsolute, join } from "node:path";
import type { Env } from "../sandbox.ts";
import { textOf } from "./paths.ts";

/** What `setup` needs in order to reach the operator's registries. */
export type NetworkSettings = {
  variables: Record<string, string>;
  /** Certificates. */
  readable: string[];
  /** From a path in the commands' HOME to its text. */
  files: Record<string, string>;
};

const ADDRESSES = new RegExp(
  "^((https?|all|no)_proxy|npm_config_(registry|(https_|no)?proxy)|(yarn|corepack_npm)_registry|" +
    "yarn_npm_registry_server|(pip|uv)_(extra_)?index_url|pip_trusted_host|uv_(default_)?index|" +
    "go(proxy|noproxy|private|sumdb|nosumdb)|cargo_http_proxy)$",
  "i",
);
const CERTIFICATES =
  /^((nix_)?ssl_cert_(file|dir)|node_extra_ca_certs|(requests|curl)_ca_bundle|pip_cert|(git_ssl|cargo_http)_cainfo|npm_config_cafile)$/i;

type Config = { name: string; sources: (env: Env, home: string) => (string | undefined)[]; keys: RegExp };

/** Only the keys named here are passed on, so a way of keeping credentials that we do not know of is left out too. */
const CONFIGS: Config[] = [
  {
    name: ".npmrc",
    sources: (env, home) => [env.NPM_CONFIG_USERCONFIG, env.npm_config_userconfig, join(home, ".npmrc")],
    keys: /^((@[\w.-]+:)?registry|(https-|no)?proxy|cafile)$/,
  },
  {
    name: ".config/pip/pip.conf",
    sources: (env, home) => [
      env.PIP_CONFIG_FILE,
      join(env.XDG_CONFIG_HOME || join(home, ".config"), "pip/pip.conf"),
      join(home, ".pip/pip.conf"),
      "/etc/pip.conf",
    ],
    keys: /^((extra[-_])?index[-_]url|trusted[-_]host|proxy|cert)$/,
  },
  {
    name: ".cargo/config.toml",
    sources: (env, home) => [join(env.CARGO_HOME || join(home, ".cargo"), "config.toml")],
    keys: /^(replace-with|registry|index|proxy|cainfo)$/,
  },
];

export function findNetworkSettings(env: Env, home: string, passedAsTheyAre: readonly string[]): NetworkSettings {
  const found: NetworkSettings = { variables: {}, readable: [], files: {} };
  for (const [name, value] of Object.entries(env)) {
    if (!value) continue;
    if (CERTIFICATES.test(name)) found.readable.push(...value.split(":").filter(isAbsolute));
    if (passedAsTheyAre.includes(name) || CERTIFICATES.test(name)) found.variables[name] = value;
    else if (ADDRESSES.test(name)) found.variables[name] = withoutCredentials(value);
  }
  for (const { name, sources, keys } of CONFIGS) {
    const text = sources(env, home).reduce<string | undefined>((first, path) => first ?? textOf(path ?? ""), undefined);
    if (text === undefined) continue;
    const kept = keepKeys(text, keys);
    found.files[name] = kept;
    found.readable.push(...(kept.match(/(?<=^(?:cafile|cert|cainfo) *= *["']?)\/[^"'\n]+/gm) ?? []));
  }
  return found;
}

/** Takes the user, the password and the query out of each address in a text. */
function withoutCredentials(text: string): string {
  return text.replace(/[^\s"']+/g, (word) =>
    word
      .split(/(?<=[,|])(?=[\w+]+:\/\/)/)
      .map((address) =>
        address.replace(/^([\w+=-]+:\/\/)?(?:[^/]*@|[^/:]*:(?!\d*\/).*@)/, "$1").replace(/\?[^,|]*/, ""),
      )
      .join(""),
  );
}

/** Reads INI, and as much of TOML as looks like it. */
function keepKeys(text: string, keys: RegExp): string {
  const lines = text
    .replace(/\r?\n[ \t]+(?=https?:\/\/)/g, " ")
    .split("\n")
    .map((line) => line.trim());
  const kept = lines.flatMap((line) => {
    if (/^\[[\w.-]+\]$/.test(line)) return line;
    const [, key = "", value = ""] = line.match(/^([^=\s]+)\s*=\s*(.*)$/) ?? [];
    return keys.test(key) ? `${key}=${withoutCredentials(value.replace(/\s[#;].*/, ""))}` : [];
  });
  return `${kept.join("\n")}\n`;
}
