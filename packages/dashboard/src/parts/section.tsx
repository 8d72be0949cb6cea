import type { LucideIcon } from "lucide-react";
import { Children, type ReactNode, useState } from "react";
import { number } from "../text/figures.ts";
import type { Tone } from "./status.tsx";

export function Section({
  title,
  note,
  children,
}: {
  title: string;
  note?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <section className="section" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {note && <span className="muted">{note}</span>}
      </header>
      {children}
    </section>
  );
}

/** For a list whose items have no id and never move. */
export const each = <Item,>(items: readonly Item[], show: (item: Item, place: number) => ReactNode): ReactNode =>
  Children.toArray(items.map(show));

type SomeProps<Item> = { items: readonly Item[]; most?: number; className?: string; children(item: Item): ReactNode };

/** A list that shows its start, and more on request. */
export function Some<Item>({ items, most = 50, className, children }: SomeProps<Item>): ReactNode {
  const [shown, setShown] = useState(most);
  return (
    <ul className={className}>
      {each(items.slice(0, shown), (item) => (
        <li>{children(item)}</li>
      ))}
      {items.length > shown && (
        <li className="more">
          <button type="button" className="link" onClick={() => setShown(shown + 200)}>
            Show more ({number(items.length - shown)} left)
          </button>
        </li>
      )}
    </ul>
  );
}

type NotesProps = { lines: readonly string[]; icon: LucideIcon; tone: Tone; show?(line: string): ReactNode };

export function Notes({ lines, icon: Icon, tone, show = String }: NotesProps): ReactNode {
  if (lines.length === 0) return null;
  return (
    <Some items={lines} most={12} className="notes">
      {(line) => (
        <>
          <Icon className={`toned ${tone}`} />
          <span>{show(line)}</span>
        </>
      )}
    </Some>
  );
}
