import type { Citation, Evidence, UnbackedClaim } from "@tutti/contract";
import { clip } from "@tutti/shared/protocol";

export const isUnbacked = (checked: Citation | UnbackedClaim): checked is UnbackedClaim => "reason" in checked;

export const unbacked = ({ claim }: Evidence, reason: string): UnbackedClaim => ({ claim: clip(claim, 300), reason });

export const notComplete = (reason: string): UnbackedClaim => ({ claim: "The package is complete", reason });

export const quoteNotShown = (quote: string, source: string): string =>
  `the quote ${JSON.stringify(clip(quote, 200))} is not in what was shown of ${source}`;

export const neverShown = (source: string): string => `the content of ${source} was never shown`;
