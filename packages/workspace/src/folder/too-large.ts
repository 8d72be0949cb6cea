import { InputError } from "@tutti/contract";

export const tooLarge = (root: string, amount: string): InputError =>
  InputError.at(
    root,
    `holds ${amount}, which is too much for a workspace. Name the project's own folder with --dir, or list what the task does not need in .gitignore.`,
    "workspace_too_large",
  );
