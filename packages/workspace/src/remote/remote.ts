import { isIP, isIPv6 } from "node:net";
import { unescape as percentDecoded } from "node:querystring";
import { InputError } from "@tutti/contract";
import { addressesOf, bareHost } from "@tutti/web/address";

/** Credentials travel in `config` alone, so that they are in no command line and none of git's messages. */
export type Remote = { url: string; config: Record<string, string>; secrets: string[] };

export const badUrl = (problem: string): InputError => InputError.at("workspace.git", problem, "invalid_workspace");

/** Checks the URL and where it leads, and says how git is to reach exactly that. */
export async function remoteAt(typed: string, allowedHosts: readonly string[]): Promise<Remote> {
  const url = URL.canParse(typed) ? new URL(typed) : undefined;
  if (url?.protocol !== "https:") throw badUrl("must be an https:// URL, such as https://example.com/team/project.git");
  if (/[?#]/.test(url.href)) throw badUrl('must have no "?" or "#" part. Name a branch, tag or commit with ref.');
  const host = bareHost(url.hostname);
  if (!isIP(host) && !/^[\w.-]*\w$/.test(host)) throw badUrl("has no valid host name");

  const found = await addressesOf(host, allowedHosts).catch((error: Error) => {
    throw badUrl(error.message);
  });
  const addresses = found.map(({ address }) => address);

  const bracketed = (address: string): string => (isIPv6(address) ? `[${address}]` : address);
  const port = url.port || 443;
  const config: Remote["config"] = { "http.followRedirects": "false" };
  if (!isIP(host)) config["http.curloptResolve"] = `${host}:${port}:${addresses.map(bracketed).join(",")}`;

  const login = [url.username, url.password].map((part) => percentDecoded(part));
  const basic = Buffer.from(login.join(":")).toString("base64");
  const secrets = login.some(Boolean) ? [basic, ...login.filter(Boolean)] : [];
  if (secrets.length > 0) config["http.extraHeader"] = `Authorization: Basic ${basic}`;
  return { url: `https://${bracketed(host)}${url.port && `:${port}`}${url.pathname}`, config, secrets };
}
