import { createHash } from "node:crypto";

/** Lets the state remember that it has seen a text without keeping it. */
export const fingerprint = (value: unknown): string =>
  createHash("sha256").update(JSON.stringify(value)).digest("base64url").slice(0, 16);
