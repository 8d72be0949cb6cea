import type { Names } from "./reading.ts";

/** Any other field goes by our own name, in snake case. */
export const PLAN_NAMES: Names = { goal: "task_summary", packages: "work_items" };

export const ITEM_NAMES: Names = {
  group: "parallel_group",
  objective: "description",
  role: "sub_agent",
  dependsOn: "dependencies",
  context: "inputs",
  acceptance: "expected_output",
};

/** Names with commas between them, or the word `none`. */
export const namesIn = (list: string): string[] =>
  /^\s*none\s*$/i.test(list) ? [] : list.split(",").flatMap((name) => name.trim() || []);
