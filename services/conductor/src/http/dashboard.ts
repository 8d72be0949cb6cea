import { readFile } from "node:fs/promises";
import { extname } from "node:path";
import type { FastifyReply } from "fastify";
import type { App } from "./api.ts";
import { HttpError } from "./problems.ts";

/** Beside the bundle. See scripts/build.mjs. */
const FOLDER = new URL("./dashboard/", import.meta.url);
const PAGES = ["/", "/new", "/fleet", "/runs/:id", "/runs/:id/:tab"];
const ASSET = /^[\w-]+\.\w+$/;
const TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
  ".woff2": "font/woff2",
};

const POLICY = [
  "default-src 'none'",
  ...["script", "style", "font", "img", "connect"].map((kind) => `${kind}-src 'self'`),
  ...["base-uri", "form-action", "frame-ancestors"].map((directive) => `${directive} 'none'`),
  // No text can become markup, even through a fault in a library.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");

/** The page holds no data, so it needs no token. */
export function dashboardRoutes(app: App): void {
  const hidden = { schema: { hide: true } };
  for (const page of PAGES) app.get(page, hidden, (_, reply) => send(reply, "index.html", "no-cache"));
  app.get<{ Params: { name: string } }>("/assets/:name", hidden, ({ params }, reply) =>
    // Each is named by its content.
    send(reply, params.name, "public, max-age=31536000, immutable"),
  );
}

async function send(reply: FastifyReply, name: string, caching: string): Promise<FastifyReply> {
  const type = ASSET.test(name) && TYPES[extname(name)];
  const bytes = type && (await readFile(new URL(name, FOLDER)).catch(ifAbsent));
  if (!bytes) throw new HttpError(404, "not_found", `The dashboard has no file ${JSON.stringify(name)}.`);
  return reply
    .headers({
      "content-type": type,
      "cache-control": caching,
      "content-security-policy": POLICY,
      "x-content-type-options": "nosniff",
      "referrer-policy": "no-referrer",
    })
    .send(bytes);
}

function ifAbsent(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ENOENT") throw error;
}
