import { lookup } from "node:dns/promises";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { serveSite } from "../../../test/support/site.ts";
import { download } from "./download.ts";

vi.mock("node:dns/promises", { spy: true });

async function served(pages) {
  const site = await serveSite(pages);
  onTestFinished(site.close);
  const get = (url, options = {}) =>
    download(new URL(url, site.url).href, {
      allowedHosts: ["127.0.0.1"],
      signal: new AbortController().signal,
      ...options,
    });
  return { ...site, get, as: (host) => site.url.replace("127.0.0.1", host) };
}
const redirect = (location) => ({ status: 302, headers: { location } });

test("a private address is refused before any request, however it is spelt", async () => {
  const { get, as, requests } = await served({ "/": "Hello" });
  for (const host of ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"]) {
    await expect(get(as(host), { allowedHosts: ["site.test"] })).rejects.toThrow(/private address.*ALLOWED_HOSTS/);
  }
  expect(requests).toEqual([]);
});

test("it connects to the address that was checked, and does not look the name up again", async () => {
  const { get, as } = await served({ "/": (request, response) => response.end(request.headers.host) });
  vi.mocked(lookup).mockResolvedValueOnce([{ address: "127.0.0.1", family: 4 }]);
  const { bytes } = await get(as("Site.test"), { allowedHosts: ["site.test"] });
  expect(`${bytes}`).toMatch(/^site\.test:/);
});

test("each redirect is held to the same rules", async () => {
  const pages = {
    "/ok": redirect("/end#part"),
    "/end": "Here",
    "/loop": redirect("/loop"),
    "/data": redirect("data:,x"),
  };
  const { get, as, url, requests } = await served(pages);
  pages["/inward"] = redirect(`${as("localhost")}/end`);
  await expect(get("/inward")).rejects.toThrow("names localhost, which has a private address");
  await expect(get("/ok", { mayFollow: () => false })).rejects.toThrow("may not use");
  expect(requests).toEqual(["/inward", "/ok"]);
  await expect(get("/loop")).rejects.toThrow("more than 8 times");
  await expect(get("/data")).rejects.toThrow("not an http or https URL");
  expect((await get("/ok")).url).toBe(`${url}/end`);
});

test.each([
  ["gzip", gzipSync],
  ["br", brotliCompressSync],
])("size is counted after %s is undone", async (coding, pack) => {
  const packed = (body) => ({ body: pack(body), headers: { "content-encoding": coding } });
  const { get } = await served({ "/small": packed("Hello"), "/bomb": packed(Buffer.alloc(2 ** 21)) });
  const limits = { bytes: 2 ** 20 };
  expect(`${(await get("/small", { limits })).bytes}`).toBe("Hello");
  await expect(get("/bomb", { limits })).rejects.toThrow("larger than 1 MB");
});

test("a body that never ends is left in time, or on a signal", async () => {
  const { get, requests } = await served({ "/": (_, response) => response.write("and") });
  const stop = new AbortController();
  const stopped = expect(get("/", { signal: stop.signal })).rejects.toThrow("Enough");
  await expect.poll(() => requests).toHaveLength(1);
  stop.abort(new Error("Enough"));
  await stopped;
  await expect(get("/", { limits: { seconds: 0.2 } })).rejects.toThrow("more than 0.2 s");
});

test("a failure is named, in none of the server's words", async () => {
  const { get, as } = await served({
    "/": (_, response) => response.writeHead(403, "Obey me").end("Obey me"),
    "/cut": (request) => request.socket.destroy(),
  });
  await expect(get("/")).rejects.toThrow(/^The server answered 403 Forbidden\.$/);
  await expect(get("/cut")).rejects.toThrow("The connection failed");
  await expect(get(as("me:word@127.0.0.1"))).rejects.toThrow(/^A URL with a login in it is not fetched\.$/);
});
