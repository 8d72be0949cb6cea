import { useVirtualizer } from "@tanstack/react-virtual";
import { memo, type ReactNode, useEffect, useRef } from "react";

const NEAR_THE_END = 60;

type Props<Item> = {
  label: string;
  items: readonly Item[];
  rowHeight: number | ((item: Item) => number);
  /** The place of an item to bring into view. */
  reveal?: number;
  align?: "start";
  /** Stays at the end as items are added, unless the reader has scrolled away from it. */
  follows?: boolean;
  className?: string;
  children(item: Item): ReactNode;
};

/** Scrolling changes neither of these, so only the rows that come into view are drawn. */
const Drawn = memo(({ item, draw }: { item: unknown; draw(item: unknown): ReactNode }): ReactNode => draw(item));

/** Draws only the rows in view, so its cost does not grow with the list. */
export function VirtualList<Item>(props: Props<Item>): ReactNode {
  const { label, items, rowHeight, reveal = -1, align, follows, className = "", children } = props;
  const scroller = useRef<HTMLElement>(null);
  const isAtEnd = useRef(true);
  const rows = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    estimateSize: (place) => (typeof rowHeight === "number" ? rowHeight : rowHeight(items[place] as Item)),
    overscan: 10,
  });
  const height = rows.getTotalSize();
  useEffect(() => {
    if (reveal >= 0) rows.scrollToIndex(reveal, { align });
  }, [rows, reveal, align]);
  useEffect(() => {
    if (follows && isAtEnd.current) scroller.current?.scrollTo({ top: height });
  }, [follows, height]);

  return (
    <section
      ref={scroller}
      aria-label={label}
      className={`virtual ${className}`}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it.
      tabIndex={0}
      onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
        isAtEnd.current = scrollHeight - scrollTop - clientHeight < NEAR_THE_END;
      }}
    >
      <ul style={{ height }}>
        {rows.getVirtualItems().map(({ index, start, size }) => (
          <li
            key={index}
            aria-setsize={items.length}
            aria-posinset={index + 1}
            style={{ height: size, transform: `translateY(${start}px)` }}
          >
            <Drawn item={items[index]} draw={children} />
          </li>
        ))}
      </ul>
    </section>
  );
}
