import { Moon, Sun } from "lucide-react";
import type { ReactNode } from "react";
import { Signal, useSignal } from "../session/signal.ts";

const CHOICE = "tutti.theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = (): string => (systemIsDark.matches ? "dark" : "light");
const theme = new Signal("");

function apply(): void {
  theme.set(localStorage.getItem(CHOICE) ?? systemTheme());
  document.documentElement.dataset.theme = theme.get();
}
apply();
systemIsDark.addEventListener("change", apply);

/** Choosing the system's own theme goes back to following it. */
function choose(wanted: string): void {
  if (wanted === systemTheme()) localStorage.removeItem(CHOICE);
  else localStorage.setItem(CHOICE, wanted);
  apply();
}

export function ThemeButton(): ReactNode {
  const other = useSignal(theme) === "dark" ? "light" : "dark";
  return (
    <button type="button" className="icon-button" title={`Use the ${other} theme`} onClick={() => choose(other)}>
      {other === "dark" ? <Moon /> : <Sun />}
    </button>
  );
}
