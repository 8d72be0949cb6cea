import { fetch, type Response } from "undici";
import { bodyOf, guardedAgent, statusText, within } from "./exchange.ts";
import { canonicalUrl } from "./links.ts";
import { WebError } from "./web-error.ts";

const LIMITS = { bytes: 20 * 2 ** 20, redirects: 8, seconds: 30 };

type DownloadOptions = {
  /** Hosts that may have a private address. */
  allowedHosts: readonly string[];
  /** Whether a redirect may be followed, as far as the caller's own rules go. */
  mayFollow?(url: string): boolean;
  signal: AbortSignal;
  limits?: Partial<typeof LIMITS>;
};

export type Download = { url: string; contentType: string; bytes: Uint8Array };

const HEADERS = {
  "user-agent": "Mozilla/5.0 (compatible; Tutti)",
  accept: "text/html, application/xhtml+xml, application/pdf, text/*;q=0.9, application/json;q=0.9, */*;q=0.5",
};

/** Throws a `WebError`, or the signal's reason. */
export async function download(first: string, options: DownloadOptions): Promise<Download> {
  const { bytes, redirects, seconds } = { ...LIMITS, ...options.limits };
  const dispatcher = guardedAgent(options.allowedHosts);
  const follow = async (signal: AbortSignal): Promise<Download> => {
    for (let url = first, hops = 0; hops <= redirects; hops++) {
      const { username, password } = new URL(url);
      if (username || password) throw new WebError("A URL with a login in it is not fetched.");
      const response = await fetch(url, { dispatcher, signal, headers: HEADERS, redirect: "manual" });
      const contentType = response.headers.get("content-type") ?? "";
      if (response.ok) return { url, contentType, bytes: await bodyOf(response, bytes) };
      await response.body?.cancel();
      url = redirectOf(response, url);
      if (options.mayFollow?.(url) === false) throw new WebError("It redirects to a host that this run may not use.");
    }
    throw new WebError(`It redirects more than ${redirects} times.`);
  };
  return within(seconds, options.signal, follow).finally(() => dispatcher.destroy());
}

function redirectOf({ status, headers }: Response, from: string): string {
  const location = headers.get("location");
  if (!location || status < 300 || status > 399) throw new WebError(`The server answered ${statusText(status)}.`);
  // Headers are read as Latin-1, and servers send this one as UTF-8.
  const url = canonicalUrl(Buffer.from(location, "latin1").toString(), from);
  if (!url) throw new WebError("It redirects to something that is not an http or https URL.");
  return url;
}
