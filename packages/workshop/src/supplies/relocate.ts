import { readlinkSync, type Stats, symlinkSync, unlinkSync, writeFileSync } from "node:fs";
import { readPlainFile } from "../disk/files.ts";

/** Absolute paths of folders: where each was, and where it is now. */
export type Moves = ReadonlyMap<string, string>;

/** Where installers write absolute paths: scripts and shims, and the traces of an editable install. */
const HOLDS_PATHS =
  /\/(\.?bin\/[^/]+|[^/]+\.(pth|egg-link)|_+editable_[^/]*\.py|direct_url\.json|pyvenv\.cfg|\.modules\.yaml|\.pnpm-workspace-state[^/]*)$/;
const MOST_SCRIPT_BYTES = 2 ** 20;

/** Gives a function that points a file or link, just cloned, at the new places. */
export function relocator(moves: Moves): (location: string, stats: Stats) => void {
  // Latin-1 keeps every byte as it is.
  const asBytes = (text: string): string => Buffer.from(text).toString("latin1");
  const targets = new Map(
    [...moves].filter(([from, to]) => from !== to).map(([from, to]) => [asBytes(from), asBytes(to)]),
  );
  if (targets.size === 0) return () => {};
  const olds = [...targets.keys()].sort((a, b) => b.length - a.length).map((path) => path.replace(/\W/g, "\\$&"));
  const pattern = new RegExp(`(?<![\\w.-])(?:${olds.join("|")})(?![\\w.-])`, "g");

  return (location, stats) => {
    const isLink = stats.isSymbolicLink();
    if (!isLink && (stats.size > MOST_SCRIPT_BYTES || !HOLDS_PATHS.test(location))) return;
    const before = isLink ? readlinkSync(location, "latin1") : readPlainFile(location, stats.size).toString("latin1");
    const after = before.replace(pattern, (old) => targets.get(old) ?? old);
    if (after === before || before.includes("\0")) return;
    unlinkSync(location);
    if (isLink) symlinkSync(Buffer.from(after, "latin1"), location);
    else writeFileSync(location, after, { encoding: "latin1", flag: "wx", mode: stats.mode & 0o777 });
  };
}
