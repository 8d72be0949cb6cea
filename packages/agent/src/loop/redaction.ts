import { redact } from "@tutti/shared";
import type { Result, Told } from "./journal.ts";

/** An entry without its secrets. That changes the text's length, so each place in it is moved to match. */
export function withoutSecrets<Shown extends Told | Result>(entry: Shown): Shown {
  const clean = redact(entry);
  const textOf = (shown: Told | Result): string => (shown.kind === "told" ? shown.text : (shown.data ?? ""));
  const text = textOf(entry);
  if (textOf(clean) === text) return clean;
  const moved = (index: number): number => Math.min(redact(text.slice(0, index)).length, textOf(clean).length);
  const move = <Span extends { start: number; end: number }>(span: Span): Span => ({
    ...span,
    start: moved(span.start),
    end: moved(span.end),
  });
  const excerpts = clean.excerpts?.map(move);
  if (clean.kind === "result") return { ...clean, excerpts };
  return { ...clean, excerpts, parts: clean.parts?.map((part) => ({ ...move(part), heading: moved(part.heading) })) };
}
