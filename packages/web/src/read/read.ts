import { isUtf8 } from "node:buffer";
import { MIMEType } from "node:util";
import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import sniffEncoding from "html-encoding-sniffer";
import type { Download } from "../download.ts";
import { WebError } from "../web-error.ts";
import { legible, MOST_TEXT_CHARS, oneLine, type Reading } from "./reading.ts";

const TITLE_CHARS = 200;
const TEXT_TYPE = /^text\/|[/+](json|xml|yaml|x-yaml|x-ndjson|javascript|toml|x-sh)$/;
const UNKNOWN_TYPE = /^$|octet-stream$/;

/** It may take long, so only the reader's thread calls it. */
export async function read(download: Download): Promise<Reading & { cut?: true }> {
  const { text: raw, title, published, updated, hidden } = await readByType(download);
  const text = legible(raw.slice(0, MOST_TEXT_CHARS)).replace(/^\n+/, "").trimEnd();
  if (!text) throw new WebError("It has no readable text. It may be a scan, or need a browser to run its scripts.");
  return {
    text,
    title: oneLine(title ?? "", TITLE_CHARS) || undefined,
    published,
    updated: updated && updated > (published ?? "") ? updated : undefined,
    hidden: hidden?.slice(0, MOST_TEXT_CHARS / 10),
    cut: raw.length > MOST_TEXT_CHARS || undefined,
  };
}

async function readByType({ url, contentType, bytes }: Download): Promise<Reading> {
  const { type, charset } = mimeOf(contentType);
  const start = Buffer.from(bytes.subarray(0, 1024)).toString("latin1");
  if (type === "application/pdf" || start.startsWith("%PDF-")) return (await import("./pdf.ts")).readPdf(bytes);

  const isUnknown = UNKNOWN_TYPE.test(type);
  if (isUnknown ? start.includes("\0") : !TEXT_TYPE.test(type)) {
    throw new WebError("It is not HTML, PDF, JSON or text, so it cannot be read.");
  }
  const isHtml = /html/.test(type) || (isUnknown && /<(!doctype )?html\b/i.test(start));
  const encoding = sniffEncoding(bytes, {
    xml: !isHtml,
    transportLayerEncodingLabel: charset ?? /^<\?xml[^>]*encoding=["']([\w-]+)/.exec(start)?.[1],
    defaultEncoding: isUtf8(bytes) ? "utf-8" : (isHtml && lateCharset(bytes)) || "windows-1252",
  });
  const text = legacyHookDecode(bytes, encoding);
  return isHtml ? (await import("./html.ts")).readHtml(text, url) : { text };
}

/** Browsers also heed a declaration that comes after the first kilobyte. */
function lateCharset(bytes: Uint8Array): string | undefined {
  const [tag] = /<meta[^<>]{1,200}charset[^<>]{1,200}>/i.exec(Buffer.from(bytes).toString("latin1")) ?? [];
  return tag && sniffEncoding(Buffer.from(tag, "latin1"));
}

function mimeOf(contentType: string): { type: string; charset?: string } {
  try {
    const { essence, params } = new MIMEType(contentType);
    return { type: essence, charset: params.get("charset") ?? undefined };
  } catch {
    return { type: "" };
  }
}
