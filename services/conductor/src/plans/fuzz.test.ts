import { InputError, Plan } from "@tutti/contract";
import fc from "fast-check";
import { expect, test } from "vitest";
import { CAMPAIGN, mutationsOf } from "../../../../test/support/mutations.ts";
import { PLAN_PRINTERS } from "./print.ts";
import { readPlanText } from "./read.ts";

const PLAN = {
  goal: "Ship it",
  assessment: { risk: "med" },
  checks: ["npm test"],
  packages: [
    { id: "a", role: "explorer", objective: "Look", group: "A", checkpoint: true },
    { id: "b", role: "builder", objective: "Q & A\nnow", group: "B", dependsOn: ["a"], writes: ["src"], mergeOrder: 1 },
  ],
};
const YAML = "goal: g\npackages:\n  - id: a\n    role: builder\n    objective: o\n";

function outcomeOf(text) {
  try {
    return readPlanText(text);
  } catch (error) {
    if (error instanceof InputError) return error;
    throw error;
  }
}

test.each(["json", "yaml", "xml", "jsonl"])("damaged %s is a plan, or is refused with a line and a cause", (format) => {
  const { print } = PLAN_PRINTERS[format];
  const met = new Set();
  const isClean = fc.property(mutationsOf([print(PLAN), `Here:\n\`\`\`\n${print(PLAN)}\`\`\`\nDone.`]), (text) => {
    const outcome = outcomeOf(text);
    met.add(outcome.constructor);
    if (!(outcome instanceof InputError)) return void expect(readPlanText(print(outcome))).toEqual(Plan.parse(outcome));
    if (text.trim() === "") return;
    for (const { message } of outcome.errors) {
      const line = Number(/\w.* \(line (\d+)\)$/s.exec(message)?.[1]);
      expect(line, message).toBeGreaterThan(0);
      expect(line, message).toBeLessThanOrEqual(text.split(/\r\n?|\n/).length);
    }
  });
  fc.assert(isClean, CAMPAIGN);
  expect(met).toEqual(new Set([Object, InputError]));
  expect({}).not.toHaveProperty("polluted");
});

const deep = `${"[".repeat(2000)}${"]".repeat(2000)}`;

test.each([
  ["deep lists", `${YAML}checks: ${deep}`, /nested more than 32 deep \(line 6\)/],
  ["deep blocks", `${YAML}checks:\n${"- ".repeat(5000)}`, /nested more than 32 deep \(line 7\)/],
  ["a deep value that a later one replaces", `{"goal":${deep},"goal":"g"}`, /packages: is required/],
  ["many aliases", `${YAML}design: &a d\nchecks: [${"*a,".repeat(100)}]`, /100 anchors and aliases \(line 7\)/],
  ["aliases that multiply", `${YAML}a: &a []\nb: &b [*a]\nc: [*b]`, /alias within an anchor.*\(line 7\)/],
  ["an alias of itself", `${YAML}checks: &a [*a]`, /alias within an anchor/],
  ["a glob that looks like an alias", `${YAML}    writes: [*.md]`, /in quotes \(line 6\)/],
  ["nothing but faults", `${YAML}checks: ${"]".repeat(200_000)}`, /more than 150000 YAML tokens/],
  ["__proto__", `${YAML}__proto__: { design: d }`, /unknown field "__proto__".*\(line 6\)/],
])("a plan with %s is refused", (_, text, message) => {
  expect(outcomeOf(text).message).toMatch(message);
});

test("packages may share a list through an alias", () => {
  const text = `${YAML}    writes: &own [src]\n  - { id: b, role: builder, objective: o, writes: *own }`;
  expect(readPlanText(text).packages[1].writes).toEqual(["src"]);
});
