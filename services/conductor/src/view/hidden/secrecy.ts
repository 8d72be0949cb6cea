import type { Citation } from "@tutti/contract";
import type { Ledger } from "@tutti/shared";
import type { RunState } from "../../run/state.ts";
import { citationsIn, type Material } from "../material.ts";
import { type Mask, namesIn, notesMask, ownWordsMask } from "./mask.ts";
import { routingOf } from "./routing.ts";

export type Masks = { ownWords: Mask; notes: Mask };

/** A citation of a teammate's report or of a brief is itself routing. */
export const mayShow = ({ source }: Citation): boolean => !/(^|, )(report of |@report\/|brief($|, ))/.test(source);

/** For a run that has ended. The project's own names, in what is cited or changed, are no secret. */
export function masksOf(state: RunState, material: Material, { byAgent }: Ledger): Masks {
  const { answer, reviews, files } = material;
  const ofTheProject = [
    ...citationsIn(material)
      .filter(mayShow)
      .flatMap(({ source, quote }) => [source, quote]),
    ...files.changes.map(({ path }) => path),
  ];
  // A worker may have other fallbacks than the conductor that took the run.
  const models = [
    ...byAgent.flatMap(({ model }) => model ?? []),
    ...[answer, ...reviews.map(({ outcome }) => outcome)].flatMap((outcome) => outcome?.models ?? []),
  ];
  const routing = routingOf(state, [...(state.usersNames ?? []), ...namesIn(ofTheProject.join("\n"))], models);
  return { ownWords: ownWordsMask(routing), notes: notesMask(routing) };
}
