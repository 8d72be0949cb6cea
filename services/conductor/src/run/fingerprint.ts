import { createHash } from "node:crypto";

/** Lets the state remember that it has seen a text without keeping it. */
export const fingerprint = (value: unknown): string =>
  createHash("sha256").update(JSON.stringify(value)).digest("base64url").slice(0, 16);

/** The same for two texts that differ only in case, spacing and punctuation. */
export const gist = (text: string): string => fingerprint(text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, ""));
