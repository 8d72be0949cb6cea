import type { Charter } from "@tutti/shared/protocol";
import { those } from "@tutti/shared/protocol";
import aggregate from "./habits/aggregate.md";
import ask from "./habits/ask.md";
import decisions from "./habits/decisions.md";
import exploreFirst from "./habits/explore-first.md";
import oneVoice from "./habits/one-voice.md";
import orchestrators from "./habits/orchestrators.md";
import overflow from "./habits/overflow.md";
import report from "./habits/report.md";
import routed from "./habits/routed.md";
import takeOver from "./habits/take-over.md";

// What a policy asks of a model, because code cannot see to it or would only refuse it afterwards.

const WHEN_STUCK = { "take-over": takeOver, ask, report };

const habits = (...texts: (string | false)[]): string[] => those(...texts).map((text) => text.trim());

export const planningHabits = ({ policy, caps }: Charter): string[] =>
  habits(
    policy.overflow && overflow,
    policy.planner === "routed" && routed,
    caps.depth > 1 && orchestrators,
    policy.brief === "packet" && exploreFirst,
  );

export const leadingHabits = ({ policy }: Charter): string[] =>
  habits(
    WHEN_STUCK[policy.whenStuck],
    policy.shows === "items" && aggregate,
    policy.shows === "answer" && oneVoice,
    policy.shows === "dispatch" && decisions,
  );
