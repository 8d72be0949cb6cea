import { expect, test, vi } from "vitest";
import { runProgram } from "./program.ts";

vi.mock("./installation.ts", () => ({ installedPath: (path) => new URL(`../../../${path}`, import.meta.url) }));

async function helpOf(words) {
  let text = "";
  const write = vi.spyOn(process.stdout, "write").mockImplementation((piece) => {
    text += piece;
    return true;
  });
  await expect(runProgram([...words, "--help"])).rejects.toMatchObject({ exitCode: 0 });
  write.mockRestore();
  return text;
}

test("the help of every command has examples, and they use only flags that it has", async () => {
  const commands = [[]];
  for (const words of commands) {
    const [usage, examples = ""] = (await helpOf(words)).split("\nExamples:\n");
    expect(examples).toContain(`  ${["tutti", ...words].join(" ")}`);
    const below = usage.split("\nCommands:\n")[1]?.match(/(?<=^ {2})(?!help )\w+/gm);
    if (below) commands.push(...below.map((name) => [...words, name]));
    else for (const flag of examples.match(/--[\w-]+/g) ?? []) expect(usage).toContain(`${flag} `);
  }
  expect(commands).toContainEqual(["keys", "revoke"]);
});
