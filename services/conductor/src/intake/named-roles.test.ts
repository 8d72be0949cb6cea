import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { RoleSettings } from "@tutti/shared";
import { expect, test, vi } from "vitest";
import { outsideFile } from "../../../../test/support/outside.ts";
import { loadNamedRoles } from "./named-roles.ts";

const READS = ["read_file", "list_files", "search"];
const PATH = ".claude/agents/critic.md";

function workspaceOf(files) {
  return {
    id: randomUUID(),
    paths: Object.keys(files).sort(),
    sizeOf: (path) => Buffer.byteLength(files[path]),
    readText: vi.fn(async (path) => ({ kind: "text", text: new TextDecoder().decode(Buffer.from(files[path])) })),
  };
}
const load = (files, roles = {}) => loadNamedRoles({ roles: RoleSettings.parse(roles) }, workspaceOf(files));
const agent = (...lines) => ["---", ...lines, "---", "Be harsh.", ""].join("\n");
const roleOf = async (...lines) => (await load({ [PATH]: agent(...lines) })).roles[0];

test.each([
  ["tools: Read, Grep, WebFetch, mcp__db__query", "specialist", ["read_file", "search"]],
  ["tools: [read, BASH]", "explorer", ["read_file", "run_command"]],
  ["tools:\n  - Glob\n  - MultiEdit", "builder", ["list_files", "edit_file"]],
  ["tools: WebSearch", "scout", ["web_search"]],
  ["extends: scout", "scout", ["web_search", "fetch_url"]],
  ["extends: scout\ntools: Read, WebFetch", "scout", ["fetch_url"]],
  ["tools: Read, Bash(git diff:*, Write)", "specialist", ["read_file"]],
  ["disallowedTools: Write, Edit", "explorer", [...READS, "run_command"]],
  ["disallowed-tools: Write Edit Bash(rm:*)", "specialist", READS],
  ["color: red", "builder", [...READS, "edit_file", "write_file", "run_command"]],
  ["extends: Specialist", "specialist", READS],
])("000: an agent file extends the least role that has its tools: %j", async (lines, base, tools) => {
  expect(await roleOf("description: Finds fault.", lines)).toMatchObject({ name: "critic", base, tools });
});

test.each([
  ["Opus", "strong"],
  ["haiku", "fast"],
  ["sonnet", "fast"],
  ["inherit", "fast"],
])("the model alias %s is the tier %s", async (model, tier) => {
  expect((await roleOf("description: d", `model: ${model}`)).tier).toBe(tier);
});

test("000: a named role never widens its base", async () => {
  const { roles, warnings } = await load({
    [PATH]: agent("description: d", "extends: specialist", "tools: Read, Write, Bash"),
  });
  expect(roles).toMatchObject([{ base: "specialist", tools: ["read_file"] }]);
  expect(warnings).toEqual([`${PATH}, line 4: a file cannot give a specialist write_file, run_command.`]);
});

test("B35: front matter that is not YAML is read line by line, with a warning that names the file", async () => {
  const description = 'Use when reviewing. Examples: user: "hi"';
  const { roles, warnings } = await load({
    [PATH]: agent("name: critic", `description: ${description}`, "tools: Read, Grep"),
  });
  expect(roles).toEqual([
    { name: "critic", base: "specialist", description, prompt: "Be harsh.", tools: ["read_file", "search"] },
  ]);
  expect(warnings).toEqual([expect.stringMatching(/^\.claude\/agents\/critic\.md, line 3: .*not YAML/)]);
});

test.each([
  ["tools = Read", READS],
  ["  tools: Read", READS],
  ["tools:\n\n- Read\n- Grep", ["read_file", "search"]],
  ["tools: [Read # not Bash", ["read_file"]],
  ["tools: Read\nThen Write it down", ["read_file"]],
  ["tools: Read\n  note: never Write or Bash", ["read_file"]],
  ["tools: Bash, Read\ntools: Read, Write", ["read_file"]],
  ["tools: Read, Bash\n  disallowedTools: Bash", ["read_file"]],
])("B35: a failed parse never widens the tool list: %j", async (lines, tools) => {
  expect((await roleOf("description: Examples: user: hi", lines)).tools).toEqual(tools);
});

test("B35: a BOM, CRLF, blank lines, letter case and a code fence read as clean", async () => {
  const messy = "\uFEFF\n```markdown\n\n--- \nName: CRITIC\n\nDescription: d\nTOOLS: read\n---\n\nBe harsh.\n```\n\n";
  expect(await load({ ".claude/agents/team/Other.MD": messy.replaceAll("\n", "\r\n") })).toEqual(
    await load({ [PATH]: agent("name: critic", "description: d", "tools: Read") }),
  );
});

test("B35: a README with no front matter is skipped without a word", async () => {
  expect(await load({ ".claude/agents/README.md": "# Agents\n---\na: b\n---" })).toEqual({ roles: [], warnings: [] });
});

test.each([
  ["\n---\nname: a\n", "line 2: the front matter has no closing ---"],
  [agent("name: a"), "line 1: the front matter has no description"],
  [agent("description: d", "name: Builder"), "line 3: its name is a built-in role"],
  [agent("description: d", "extends: lead"), "line 3: its extends must be one of explorer"],
  [agent("description: d", "tools: { write: false }"), "line 3: its tools must be a list"],
  [agent("description: d", "x".repeat(100_000)), "it has over 100000 bytes"],
])("a file that cannot be used is a warning, and the others load: %#", async (text, cause) => {
  const { roles, warnings } = await load({ [PATH]: text, ".claude/agents/good.md": agent("description: d") });
  expect(roles.map(({ name }) => name)).toEqual(["good"]);
  expect(warnings).toEqual([expect.stringContaining(cause)]);
  expect(warnings[0]).toContain(PATH);
});

test("settings win a name, then .tutti, then .claude", async () => {
  const files = {
    ".claude/agents/a.md": agent("description: claude"),
    ".claude/agents/b.md": agent("description: claude"),
    ".tutti/agents/a.md": agent("description: tutti"),
    ".tutti/agents/b.md": agent("description: tutti"),
  };
  const { roles } = await load(files, { A: { extends: "Explorer", description: "settings", tools: ["Grep"] } });
  expect(roles).toMatchObject([
    { name: "a", base: "explorer", description: "settings", tools: ["search"] },
    { name: "b", description: "tutti" },
  ]);
});

test("a bad setting is an error", async () => {
  await expect(load({}, { a: { extends: "specialist", description: "d", tools: ["Bash"] } })).rejects.toThrow(
    /roles\.a\.tools: the role specialist has no tool "Bash"/,
  );
  expect(() => RoleSettings.parse({ Builder: { extends: "builder", description: "d" } })).toThrow(/built-in role/);
});

test("of hundreds of files a bounded number is read, once for each snapshot", async () => {
  const files = Array.from({ length: 500 }, (_, n) => [`.claude/agents/a${n}.md`, agent("description: d")]);
  const workspace = workspaceOf(Object.fromEntries(files));
  await loadNamedRoles({ roles: {} }, workspace);
  const { roles, warnings } = await loadNamedRoles({ roles: {} }, workspace);
  expect(roles).toHaveLength(200);
  expect(warnings).toEqual([expect.stringContaining("300 were skipped")]);
  expect(workspace.readText).toHaveBeenCalledTimes(200);
});

const REAL_FILES = outsideFile("data/agent-files");

test.skipIf(!REAL_FILES)("B35: every one of the real agent files loads", async () => {
  const names = readdirSync(REAL_FILES);
  const files = names.map((name) => [`.claude/agents/${name}`, readFileSync(`${REAL_FILES}/${name}`, "utf8")]);
  const { roles, warnings } = await load(Object.fromEntries(files));
  expect(roles).toHaveLength(names.length);
  expect(warnings.filter((warning) => !warning.endsWith("read line by line."))).toEqual([]);
  expect(roles.find(({ name }) => name === "cohort-analysis")).toMatchObject({ base: "specialist", tools: READS });
});
