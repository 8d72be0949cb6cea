import type { FileRef } from "@tutti/contract";

const GIT_MODES = { plain: "100644", executable: "100755", link: "120000" };

export const gitModeOf = ({ mode }: FileRef): string => GIT_MODES[mode ?? "plain"];

export function modeFromGit(mode: string): FileRef["mode"] {
  if (mode === GIT_MODES.link) return "link";
  return mode === GIT_MODES.executable ? "executable" : undefined;
}
