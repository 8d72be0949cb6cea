import { useSyncExternalStore } from "react";

/** A value from outside React that components can follow. */
export class Signal<Value> {
  #value: Value;
  readonly #listeners = new Set<() => void>();

  constructor(value: Value) {
    this.#value = value;
  }

  readonly get = (): Value => this.#value;

  readonly set = (value: Value): void => {
    if (Object.is(value, this.#value)) return;
    this.#value = value;
    for (const listener of this.#listeners) listener();
  };

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };
}

export const useSignal = <Value>({ subscribe, get }: Signal<Value>): Value => useSyncExternalStore(subscribe, get);

/** A browser allows six connections to a host, so a tab that nobody looks at must hold none. */
export const pageIsVisible = new Signal(!document.hidden);
document.addEventListener("visibilitychange", () => pageIsVisible.set(!document.hidden));
