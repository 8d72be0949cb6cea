import { ModelError, type ModelOptions } from "../model.ts";

export type Proxies = { httpProxy: string; httpsProxy: string; noProxy: string };

/** A proxy's loopback is not ours, so a local model is always reached directly. */
const LOOPBACK = "localhost,127.0.0.1,[::1]";

/** Reads the variables as curl does. Throws a fatal `ModelError` that names one, but not its value and password. */
export function proxiesOf(env: ModelOptions["env"]): Proxies {
  const read = (variable: string): string => (env[variable.toLowerCase()] || env[variable] || "").trim();
  const proxy = (variable: string): string => {
    const url = read(variable).replace(/^(?!\w+:\/\/)(?=.)/, "http://");
    if (url === "" || (/^(https?|socks5):/.test(url) && URL.canParse(url))) return url;
    throw new ModelError("fatal", `${variable} must be an http, https or socks5 URL, such as http://proxy:3128.`);
  };
  const noProxy = read("NO_PROXY");
  return {
    httpProxy: proxy("HTTP_PROXY"),
    httpsProxy: proxy("HTTPS_PROXY"),
    noProxy: noProxy === "*" ? noProxy : `${noProxy},${LOOPBACK}`,
  };
}
