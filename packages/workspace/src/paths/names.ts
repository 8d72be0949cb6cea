import { posix } from "node:path";
import { LIMITS } from "@tutti/contract";

/** What someone typed, as a workspace path: "" for the root, undefined for anything outside. */
export function normalizePath(path: string): string | undefined {
  if (path.includes("\0")) return undefined;
  const normal = posix.normalize(path).replace(/(?<=.)\/$/s, "");
  if (normal.startsWith("/") || normal === ".." || normal.startsWith("../")) return undefined;
  return normal === "." ? "" : normal;
}

/** HFS+ passes over these when it compares names. */
const INVISIBLE = /[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g;

/** In any spelling that some disk takes for `.git`. */
export const isInGit = (path: string): boolean => /(^|\/)(\.git|git~1)[. ]*(\/|$)/i.test(path.replace(INVISIBLE, ""));

/** Equal for names that a disk may take for the same: it may ignore case, and how accents are composed. */
export const folded = (path: string): string => path.normalize().toLowerCase();

/** The folders that lead to a path, outermost first. */
export function foldersOf(path: string): string[] {
  const folders: string[] = [];
  for (let end = path.indexOf("/"); end >= 0; end = path.indexOf("/", end + 1)) folders.push(path.slice(0, end));
  return folders;
}

export const byPath = (a: { path: string }, b: { path: string }): number => (a.path < b.path ? -1 : 1);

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
