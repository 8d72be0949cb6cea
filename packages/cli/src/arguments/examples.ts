import type { Command } from "commander";

/** By command. Each line is what follows the command's name. */
const EXAMPLES: Record<string, string[]> = {
  tutti: [
    "demo                                    see a recorded run; needs no model",
    'run "explain how retries work here"     ask about the current folder',
    'run "fix the tests" --check "npm test"  end in a checked patch, for tutti apply',
    "up                                      keep a stack running, with its dashboard",
  ],
  "tutti run": [
    '"explain how retries work here"',
    '"fix the failing tests" --check "npm test" --apply',
    '--dir ../api --verification V2 --cap usd=2 "find what is wrong in src/auth"',
    '--no-workspace --model ollama/qwen3 "compare leases with locks"',
    "--file task.md --json",
    '--from RUN_ID "and what calls it?"',
    "--from RUN_ID --cap usd=20",
    "--resume RUN_ID",
  ],
  "tutti plan": ['"audit the payment code"', '"audit the payment code" --format json > plan.json'],
  "tutti demo": ["", "--json"],
  "tutti runs": ["", "--limit 5 --json"],
  "tutti show": ["RUN_ID", "RUN_ID --patch > change.patch", "RUN_ID --plan mermaid"],
  "tutti apply": ["RUN_ID", "RUN_ID --dir ../api --partial"],
  "tutti watch": ["RUN_ID"],
  "tutti cancel": ["RUN_ID"],
  "tutti approve": ["RUN_ID", 'RUN_ID --reject --reason "leave the schema alone"'],
  "tutti reply": ['RUN_ID "use the staging database"', "RUN_ID - < answer.md"],
  "tutti init": ["", "--schema"],
  "tutti delete": ["RUN_ID OTHER_RUN_ID"],
  "tutti up": ["", "--port 8080"],
  "tutti mcp": ["--dir ~/my-project"],
  "tutti dashboard": ["", "RUN_ID"],
  "tutti conductor": ["--host 0.0.0.0 --port 7420"],
  "tutti worker": ["", "--roles explorer,scout"],
  "tutti verifier": [""],
  "tutti doctor": ["", "--calls none --json"],
  "tutti keys": ["create payments", "list", "revoke KEY_ID"],
  "tutti keys create": ["default", "payments --name reports --scopes read --days 90"],
  "tutti keys list": ["", "payments --json"],
  "tutti keys revoke": ["KEY_ID"],
};

const NOTES: Record<string, string> = {
  tutti: "Set TUTTI_MODEL to provider/name, and that provider's key, before a real task.",
  "tutti run": "Exit codes: 0 completed, 1 failed or cancelled, 2 bad usage, 3 partial, 4 waiting for a reply.",
};

/** Ends the help of a command, and of all below it, with its examples. */
export function addExamples(command: Command, name = command.name()): void {
  const lines = EXAMPLES[name]?.map((rest) => `  ${name} ${rest}`.trimEnd());
  if (lines)
    command.addHelpText("after", ["\nExamples:", ...lines, ...(NOTES[name] ? ["", NOTES[name]] : [])].join("\n"));
  for (const child of command.commands) addExamples(child, `${name} ${child.name()}`);
}
