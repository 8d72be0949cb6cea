import { createHash, randomBytes } from "node:crypto";

export type TokenKind = "key" | "session" | "code";

export const newToken = (kind: TokenKind): string => `tutti_${kind}_${randomBytes(32).toString("hex")}`;

export const kindOfToken = (token: string): TokenKind | undefined =>
  /^tutti_(key|session|code)_[0-9a-f]{64}$/.exec(token)?.[1] as TokenKind | undefined;

/** A token is 256 random bits, so a slow hash would add nothing. */
export const hashOfToken = (token: string): string => createHash("sha256").update(token).digest("hex");
