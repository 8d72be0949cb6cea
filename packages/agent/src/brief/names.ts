/** The sources by which an agent cites the user's words, and the lead's. */
export const TASK = "task";
export const BRIEF = "brief";

export const TASK_ATTACHMENT = "@task";
export const DIFF_ATTACHMENT = "@diff";
export const reportAttachment = (packageId: string): string => `@report/${packageId}`;
