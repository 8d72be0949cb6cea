import { extractText, getDocumentProxy, getMeta } from "unpdf";
import { dayOf } from "../days.ts";
import { WebError } from "../web-error.ts";
import type { Reading } from "./reading.ts";

export async function readPdf(bytes: Uint8Array): Promise<Reading> {
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 }).catch(({ name }: Error) => {
    throw new WebError(name === "PasswordException" ? "The PDF needs a password." : "The PDF is damaged.");
  });
  const [{ text: pages }, { info }] = await Promise.all([extractText(pdf), getMeta(pdf)]).finally(() => pdf.destroy());
  return {
    text: pages.flatMap((page, index) => (page.trim() ? `[PDF page ${index + 1}]\n${page}` : [])).join("\n\n"),
    title: typeof info.Title === "string" ? info.Title : undefined,
    published: dayOf(info.CreationDate),
    updated: dayOf(info.ModDate),
  };
}
