import type { PageFacts } from "@tutti/contract";

/** What the journal keeps of a page or a search result, beside its text. */
export type PageReceipt = PageFacts & {
  /** The URL that was asked for, if it redirected. */
  alias?: string;
  hidesOrders?: true;
  /** An agent may have made its URL up, so its links may only be that agent's words, sent back. */
  composed?: true;
};

export const timeNow = (): string => new Date().toISOString().replace(/\.\d+/, "");
