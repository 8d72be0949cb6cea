import { Search } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";

type Props = { label: string; value: string; onChange(value: string): void };

/** The key "/" leads to it. */
export function SearchBox({ label, value, onChange }: Props): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      if (event.key !== "/" || document.activeElement?.matches("input, textarea, select")) return;
      event.preventDefault();
      input.current?.focus();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
  return (
    <div className="search">
      <Search />
      <input
        ref={input}
        type="search"
        aria-label={label}
        aria-keyshortcuts="/"
        placeholder={label}
        maxLength={200}
        value={value}
        onChange={(event) => onChange(event.target.value)}
      />
      <kbd>/</kbd>
    </div>
  );
}
