import type { KeyboardEvent, SyntheticEvent } from "react";

/** For `onSubmit`: acts on the form's fields, and stays on the page. */
export const withFields =
  (act: (field: (name: string) => string) => void) =>
  (event: SyntheticEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const fields = new FormData(event.currentTarget);
    act((name) => String(fields.get(name) ?? "").trim());
  };

/** For `onKeyDown` of a text area, where Enter alone starts a line. */
export function submitOnControlEnter({
  key,
  ctrlKey,
  metaKey,
  currentTarget,
}: KeyboardEvent<HTMLTextAreaElement>): void {
  if (key === "Enter" && (ctrlKey || metaKey)) currentTarget.form?.querySelector<HTMLElement>("[type=submit]")?.click();
}
