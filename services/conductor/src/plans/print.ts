import type { Plan, PlanFormat } from "@tutti/contract";
import { printUnits } from "./jsonl.ts";
import { printMermaid } from "./mermaid.ts";
import { printText } from "./text.ts";
import { printXml } from "./xml-out.ts";
import { printYaml } from "./yaml.ts";

export const PLAN_PRINTERS: Record<PlanFormat, { mediaType: string; print(plan: Plan): string }> = {
  text: { mediaType: "text/plain", print: printText },
  json: { mediaType: "application/json", print: (plan) => `${JSON.stringify(plan, null, 2)}\n` },
  yaml: { mediaType: "application/yaml", print: printYaml },
  xml: { mediaType: "application/xml", print: printXml },
  jsonl: { mediaType: "application/jsonl", print: printUnits },
  mermaid: { mediaType: "text/plain", print: printMermaid },
};
