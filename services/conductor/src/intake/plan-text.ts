import { readJson } from "@tutti/agent";
import { InputError, Plan, parseInput } from "@tutti/contract";
import { parse as parseYaml } from "yaml";
import { checkSize } from "./size.ts";

/** Reading YAML holds the event loop for about a second for each megabyte. */
const MOST_YAML_CHARS = 500_000;

/** A plan as people save it: JSON or YAML, perhaps still in its code fence. */
export function readPlanText(text: string): Plan {
  const trimmed = text.replace(/^\uFEFF/, "").trimEnd();
  const source = /^\s*```\w*[ \t]*\r?\n(.*)```$/s.exec(trimmed)?.[1] ?? trimmed;
  const value = readJson(source) ?? readYaml(source);
  checkSize(value, "plan");
  return parseInput(Plan, value, ["plan"]);
}

function readYaml(source: string): unknown {
  if (source.length > MOST_YAML_CHARS) {
    throw InputError.at(
      "plan",
      `is not valid JSON, and YAML is read only up to ${MOST_YAML_CHARS} characters`,
      "invalid_plan",
    );
  }
  try {
    return parseYaml(source, { logLevel: "error" });
  } catch (error) {
    const cause = (error as Error).message.replace(/:?\n.*/s, "");
    throw InputError.at("plan", `is neither JSON nor YAML: ${cause}`, "invalid_plan");
  }
}
