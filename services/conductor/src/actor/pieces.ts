import type { RunState } from "../run/state.ts";

// A run's state is stored as its head and one piece for each package, so that a step writes only what it changed.

export function changedPieces({ packages, ...head }: RunState, before?: RunState): Record<string, string> {
  const pieces: Record<string, string> = { head: JSON.stringify(head) };
  for (const [place, pkg] of packages.entries()) {
    if (pkg !== before?.packages[place]) pieces[`package:${place}`] = JSON.stringify(pkg);
  }
  return pieces;
}

export function stateFrom({ head = "", ...rest }: Record<string, string>): RunState {
  const packages = Object.keys(rest).map((_, place) => JSON.parse(rest[`package:${place}`] ?? ""));
  return { ...JSON.parse(head), packages };
}
