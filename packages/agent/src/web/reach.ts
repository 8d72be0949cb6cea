import type { Assignment, Charter } from "@tutti/shared/protocol";
import { urlsIn } from "@tutti/web/links";

type Asked = Pick<Charter, "task" | "snapshot" | "asOf">;

const ASKS_FOR_SOURCES =
  /\b(with (\w+ )?(sources|citations)|cite (\w+ )?sources|search the (web|internet)|(search|look (it )?up) online)\b/i;
/** With a workspace, these are as likely to be about its files. */
const HINTS_AT_SOURCES =
  /\b(with (\w+ )?references|(give|list|include) (\w+ )?sources|research|on the (web|internet))\b/i;

export const withoutCodeBlocks = (text: string): string => text.replace(/^ *(```|~~~)[\s\S]*?(^ *\1|(?![\s\S]))/gm, "");
export const withoutCode = (text: string): string => withoutCodeBlocks(text).replace(/`[^`\n]*`/g, "");

export const namesPages = ({ task }: Asked): boolean => task.includes("://") && urlsIn(withoutCode(task)).length > 0;

/** A guess from the request. It decides only what is said about research, and never what may be done. */
export const asksForResearch = (charter: Asked): boolean =>
  charter.asOf !== undefined ||
  ASKS_FOR_SOURCES.test(charter.task) ||
  (!charter.snapshot && (HINTS_AT_SOURCES.test(charter.task) || namesPages(charter)));

/** A query is free text that leaves the fleet, so confidential work makes none. */
export const maySearch = ({ canSearch }: Charter, { confidential }: Pick<Assignment, "confidential">): boolean =>
  canSearch === true && !confidential;

/** Whether a brief may hold text that must not leave in a URL. */
export const holdsPrivateText = (
  { snapshot, mcp }: Charter,
  { confidential }: Pick<Assignment, "confidential">,
): boolean => snapshot !== undefined || mcp !== undefined || confidential === true;
