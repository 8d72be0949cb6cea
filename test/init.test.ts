import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { loadSettings } from "@tutti/shared";
import { expect, test } from "vitest";
import { machine } from "./support/cli.ts";

const read = ({ project }, name) => readFileSync(join(project, name), "utf8");

test("init writes a file that loads and the schema that it points to, and a misspelt variable gets a word", async () => {
  const here = await machine();

  const { code, stderr } = await here.tutti(["init"], { env: { TUTTI_MODLE: "a/b" } });

  expect(code).toBe(0);
  expect(stderr).toBe("tutti: TUTTI_MODLE is no setting, and does nothing. Did you mean TUTTI_MODEL?\n");
  const [, schema] = /\$schema=(\S+)/.exec(read(here, "tutti.yaml"));
  expect(JSON.parse(read(here, schema)).properties.port.default).toBe(7420);
  expect(loadSettings({ folder: here.project, env: {} }).port).toBe(7420);
});

test("init replaces only what it is told to, and never writes through a link", async () => {
  const here = await machine(undefined, { "tutti.yaml": "modle: mine", "notes.txt": "Mine." });
  symlinkSync("notes.txt", join(here.project, "tutti.schema.json"));

  expect(await here.tutti(["init"])).toMatchObject({ code: 2, stderr: expect.stringMatching(/tutti.yaml.*--force/) });
  expect(read(here, "tutti.schema.json")).toBe("Mine.");

  expect((await here.tutti(["init", "--schema"])).code).toBe(0);
  expect(JSON.parse(read(here, "tutti.schema.json")).type).toBe("object");
  expect([read(here, "tutti.yaml"), read(here, "notes.txt")]).toEqual(["modle: mine", "Mine."]);

  expect((await here.tutti(["init", "--force"])).code).toBe(0);
  expect(read(here, "tutti.yaml")).toContain("# model: ");
});
