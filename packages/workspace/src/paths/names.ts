import { posix } from "node:path";
import { LIMITS } from "@tutti/contract";

/** What someone typed, as a workspace path: "" for the root, undefined for anything outside. */
export function normalizePath(path: string): string | undefined {
  if (path.includes("\0")) return undefined;
  const normal = posix.normalize(path).replace(/(?<=.)\/$/s, "");
  if (normal.startsWith("/") || normal === ".." || normal.startsWith("../")) return undefined;
  return normal === "." ? "" : normal;
}

/** In any case, because some disks ignore it. */
export const isInGit = (path: string): boolean => /(^|\/)\.git(\/|$)/i.test(path);

/** Why a snapshot cannot hold this path. These rules are what makes a snapshot safe to write to disk. */
export function pathProblem(path: string): string | undefined {
  if (path.length > LIMITS.pathChars) return `is longer than ${LIMITS.pathChars} characters`;
  if (path.includes("\0")) return "holds a NUL character";
  if (!path.isWellFormed()) return "is not well-formed Unicode";
  if (path.startsWith("/")) return "is absolute; give it from the workspace's root";
  if (/(^|\/)\.\.(\/|$)/.test(path)) return 'holds ".."; give it from the workspace\'s root';
  if (/(^|\/)\.?(\/|$)/.test(path)) return 'has an empty or "." part; write it like "src/a.ts"';
  if (isInGit(path)) return "is in .git, which a workspace never holds";
  return undefined;
}

/** For messages: short, with control characters escaped. */
export const quoted = (path: string): string => JSON.stringify(path.length > 200 ? `${path.slice(0, 200)}…` : path);
