// Model-written: a language model wrote every task, file, page and judge in this folder.
import { AUDIT } from "./audit.ts";
import { EXPLAIN } from "./explain.ts";
import { FIX } from "./fix.ts";
import { RESEARCH } from "./research.ts";

/**
 * An arm is given only a task's `task`, `files` and `checks`. `judge({ answer, files }, run)` says whether it was solved.
 * `right` and `tempting` are a solution and the trap, on which the tests try the judge.
 */
export const SUITE = [...FIX, ...EXPLAIN, ...AUDIT, ...RESEARCH];
