import fc from "fast-check";
import { expect, test } from "vitest";
import { CAMPAIGN, mutationsOf } from "../../../../test/support/mutations.ts";
import { readAgentFile } from "./agent-file.ts";
import { workingToolsOf } from "./role-tools.ts";

const file = (...lines) => `---\nname: auditor\n${lines.join("\n")}\n---\nYou audit.\n`;
const SAMPLES = [
  file("description: Audits code", "tools: Read, Grep, Bash(git diff:*)", "model: opus", "permissionMode: plan"),
  file(
    "description: >\n  Audits\n  code",
    "extends: explorer",
    "tools:\n  - Read\n  - Bash",
    "disallowedTools: [Bash]",
  ),
  file("description: Use it when: asked. Example: <example>user: hi</example>", 'tools: "*"'),
];

test("a damaged agent file is a role within its base, or is skipped with a line and a cause", () => {
  const met = new Set();
  const isClean = fc.property(mutationsOf(SAMPLES), (text) => {
    const { role, warnings } = readAgentFile("a.md", text);
    met.add(role ? "role" : warnings.length > 0 ? "skipped" : "no front matter");
    for (const warning of warnings) {
      const line = Number(/^a\.md, line (\d+): \w/.exec(warning)?.[1]);
      expect(line, warning).toBeGreaterThan(0);
      expect(line, warning).toBeLessThanOrEqual(text.split(/\r\n?|\n/).length);
    }
    if (!role) return void expect(warnings.at(-1) ?? text).toMatch(/was skipped\.$|^(?!---\n)/);
    expect(workingToolsOf(role.base)).toEqual(expect.arrayContaining(role.tools));
    expect(role).toMatchObject({ name: expect.stringMatching(/^\w.*$/), description: expect.stringMatching(/\S/) });
  });
  fc.assert(isClean, CAMPAIGN);
  expect(met.size).toBe(3);
  expect({}).not.toHaveProperty("polluted");
});

test.each([
  ["deep nesting", `notes: ${"[".repeat(5000)}`, /line 4: .*nested more than 32 deep/],
  ["many aliases", `notes: [&a x${", *a".repeat(10)}]`, /line 4: .*10 anchors and aliases/],
  ["an object for a word", "permissionMode: { toString: a, valueOf: b }", /line 4: its permissionmode must be text/],
])("an agent file with %s gets a warning, and no tool that writes", (_, line, warning) => {
  const { role, warnings } = readAgentFile("a.md", file("description: Audits", line));
  expect(warnings[0]).toMatch(warning);
  expect(role?.tools ?? []).not.toContain("write_file");
});
