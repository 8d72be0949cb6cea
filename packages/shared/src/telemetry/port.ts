import { createHash, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { InputError } from "@tutti/contract";
import type { Settings } from "../settings/index.ts";

export type Pages = {
  whyNotReady(): Promise<string | undefined>;
  metrics?(): Promise<string>;
};
export type OpsPort = { url: string; close(): void };
type Reply = { status: number; text: string; headers?: Record<string, string> };

const OK: Reply = { status: 200, text: "ok\n" };
const digest = (text = ""): Buffer => createHash("sha256").update(text).digest();

/** A port for the operator's own machinery, apart from the API, and the same on every service. */
export async function openOpsPort({ opsHost, opsPort, metricsToken }: Settings, pages: Pages): Promise<OpsPort> {
  async function replyTo({ method, url = "", headers }: IncomingMessage): Promise<Reply> {
    if (method !== "GET" && method !== "HEAD")
      return { status: 405, text: "Only GET is served.\n", headers: { allow: "GET, HEAD" } };
    const [path] = url.split("?");
    if (path === "/healthz") return OK;
    if (path === "/readyz") {
      const reason = await pages.whyNotReady();
      return reason ? { status: 503, text: `${reason}\n` } : OK;
    }
    if (path !== "/metrics") return { status: 404, text: "There are /healthz, /readyz and /metrics.\n" };
    if (!pages.metrics) return { status: 404, text: "Metrics are off. Set TUTTI_METRICS_TOKEN on this service.\n" };
    // Metrics name tenants, and loopback is no guard: a tenant's `setup` command shares this machine's network.
    if (!timingSafeEqual(digest(/^Bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1]), digest(metricsToken))) {
      const text = 'Send "Authorization: Bearer TOKEN", with the TUTTI_METRICS_TOKEN of this service.\n';
      return { status: 401, text, headers: { "www-authenticate": "Bearer" } };
    }
    const text = await pages.metrics();
    return { status: 200, text, headers: { "content-type": "text/plain; version=0.0.4; charset=utf-8" } };
  }

  const server = createServer(async (request, response) => {
    const reply = await replyTo(request).catch((): Reply => ({ status: 500, text: "This page failed.\n" }));
    response.writeHead(reply.status, { "content-type": "text/plain; charset=utf-8", ...reply.headers }).end(reply.text);
  });
  await once(server.listen(opsPort, opsHost), "listening").catch(({ code, message }: NodeJS.ErrnoException) => {
    const inUse = code === "EADDRINUSE";
    const fault = inUse
      ? `${opsHost}:${opsPort} is already in use. Each process needs its own.`
      : `cannot listen: ${message}`;
    throw InputError.at(inUse || code === "EACCES" ? "TUTTI_OPS_PORT" : "TUTTI_OPS_HOST", fault, "invalid_setting");
  });
  const { address, port } = server.address() as AddressInfo;
  return {
    url: `http://${isIPv6(address) ? `[${address}]` : address}:${port}`,
    close: () => server.close().closeAllConnections(),
  };
}
