import { z } from "zod";
import { filledText, text } from "./fields.ts";
import { LIMITS } from "./limits.ts";

export const Evidence = z.object({
  claim: filledText(LIMITS.shortTextChars),
  source: filledText(LIMITS.pathChars),
  quote: text(LIMITS.shortTextChars).optional(),
  date: text(LIMITS.nameChars).optional().describe("When the thing happened, by the agent's own word."),
  confidence: z.enum(["low", "medium", "high"]).optional(),
  inference: z.boolean().optional().describe("The claim is drawn from the source, which does not state it."),
  conflictsWith: text(LIMITS.pathChars).optional().describe("The source that says otherwise."),
});
export type Evidence = z.infer<typeof Evidence>;

/** What the service itself knows of a page or a search result. */
export const PageFacts = z.object({
  title: z.string().optional(),
  fetchedAt: z.string().optional().describe("When the page, or the search result, was fetched."),
  published: z.string().optional().describe("The day that the page gives for itself. Absent if it gives none."),
  updated: z.string().optional().describe("The day of its last change, if it gives a later one."),
});
export type PageFacts = z.infer<typeof PageFacts>;

/** Evidence after the challenge. "quote found" says that the words are in the source, not that the claim is true. */
export const Citation = Evidence.extend({
  backing: z
    .enum(["quote found", "source seen", "snippet only", "quote not found", "not fetched"])
    .describe("The last two failed the challenge. A snippet is a search engine's text, and not the page's."),
  ...PageFacts.shape,
  context: z.string().optional().describe("The page's text around the quote."),
});
export type Citation = z.infer<typeof Citation>;

export const isFromWeb = ({ fetchedAt }: PageFacts): boolean => fetchedAt !== undefined;

export const hasFailed = ({ backing }: Citation): boolean => backing === "quote not found" || backing === "not fetched";

/** A page as a run keeps it. */
export const StoredPage = PageFacts.extend({
  url: z.string().describe("Where the text came from, after any redirects."),
  fetchedAt: z.string(),
  text: z.string(),
  cut: z.literal(true).optional().describe("The page had more text than is kept."),
  hidesOrders: z.literal(true).optional().describe("Text that a reader cannot see seemed to give orders to an AI."),
});
export type StoredPage = z.infer<typeof StoredPage>;

/** A citation's backing, dates and marks, for a reader. */
export function describeBacking(citation: Citation): string {
  const { backing, fetchedAt, published, updated, inference, conflictsWith } = citation;
  return [
    hasFailed(citation) ? `FAILED: ${backing}` : backing,
    fetchedAt && `fetched ${fetchedAt}`,
    fetchedAt && (published ? `published ${published}` : "undated"),
    updated && `updated ${updated}`,
    inference && "inference",
    conflictsWith && `conflicts with ${conflictsWith}`,
  ]
    .filter(Boolean)
    .join(", ");
}
