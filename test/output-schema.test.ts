import { expect, test } from "vitest";
import { startStack } from "./support/stack.ts";
import { answer, requestsOf, team, workspace } from "./support/team.ts";

const outputSchema = {
  type: "object",
  properties: { count: { type: "integer" }, mail: { type: "string", format: "email" } },
  required: ["count"],
  additionalProperties: false,
};
const job = { task: "Count them", outputSchema };

test("a valid output is in the result, and the lead and the reviewer are shown what they need", async () => {
  const stack = await startStack(team({ lead: [answer({ output: { count: 3 } })] }), { processes: ["conductor"] });
  const run = await stack.run({ ...job, policy: { verification: "V2" } });
  expect(run).toMatchObject({ status: "completed", result: { output: { count: 3 } } });
  const [{ body }] = requestsOf(stack, "lead");
  expect(body.messages[1].content).toContain(JSON.stringify(outputSchema));
  expect(body.tools[0].function.parameters.properties.output.type).toBe("string");
  expect(requestsOf(stack, "verifier")[0].body.messages[1].content).toContain('{"count":3}');
});

test("an output is read as the value that the schema wants, whether or not it came as JSON text", async () => {
  const stack = await startStack(team());
  for (const [schema, given, output] of [
    [outputSchema, '```json\n{"count": 1}\n```', { count: 1 }],
    [{ type: "array" }, [], []],
    [{ type: "null" }, null, null],
    [{ type: "boolean" }, "false", false],
    [{ type: "number" }, 0, 0],
    [{ type: "string" }, "42", "42"],
    [{ $schema: "http://json-schema.org/draft-07/schema#", items: [{ const: 1 }] }, [1], [1]],
  ]) {
    stack.model.setScript(team({ lead: [answer({ output: given })] }));
    const { status, result } = await stack.run({ task: "Say", outputSchema: schema });
    expect([status, result.output]).toEqual(["completed", output]);
  }
});

test("an invalid output goes back with its faults, and one that stays invalid leaves the run partial with no output", async () => {
  const wrong = answer({ output: { count: "three", mail: "nobody" } });
  const stack = await startStack(team({ lead: [wrong, answer({ output: { count: 3 } })] }));
  expect(await stack.run(job)).toMatchObject({ status: "completed", result: { output: { count: 3 } } });
  expect(requestsOf(stack, "lead")[1].text).toMatch(/output\/count: must be integer.*output\/mail: must match format/s);

  for (const reply of [wrong, answer(), { content: "There are three." }]) {
    stack.model.setScript(team({ lead: [reply] }));
    const { status, result } = await stack.run(job);
    expect([status, result.output]).toEqual(["partial", undefined]);
    expect(result.gaps).toContain("The answer has no output that is valid against the schema.");
  }
});

test("with no schema an output is neither offered nor kept", async () => {
  const stack = await startStack(team({ lead: [answer({ output: { count: 3 } })] }));
  expect((await stack.run({ task: "Count" })).result).not.toHaveProperty("output");
  expect(requestsOf(stack, "lead")[0].body.tools[0].function.parameters.properties).not.toHaveProperty("output");
});

test("a schema that cannot be used is refused, and a pattern that never ends fails only its own run", async () => {
  const stack = await startStack(team({ lead: [answer({ output: `${"a".repeat(60)}!` })] }));
  const refusal = async (outputSchema) =>
    (await stack.http("POST", "/v1/runs", { task: "Say", outputSchema })).body.detail;
  expect(await refusal({ type: "objct" })).toMatch(/^outputSchema: .*type/);
  expect(await refusal({ requird: ["a"] })).toContain('unknown keyword: "requird"');
  expect(await refusal({ $ref: "other.json" })).toContain("can't resolve reference");
  expect((await stack.run({ task: "Say", outputSchema: { pattern: "^(a+)+$" } })).result.gaps.join()).toContain(
    "takes too long",
  );
});

test("a number too large for JSON is not valid", async () => {
  const stack = await startStack(team({ lead: [answer({ output: "1e999" })] }));
  const { status, result } = await stack.run({ task: "Say", outputSchema: { type: "number" } });
  expect([status, result.output]).toEqual(["partial", undefined]);
});

test("at a cap, an answer with no valid output is kept, since it could not be given again", async () => {
  const stack = await startStack(team());
  for (const caps of [{ modelCalls: 1 }, { tokens: 3000 }]) {
    const run = await stack.run({ ...job, workspace, caps });
    expect(run).toMatchObject({ status: "partial", result: { answer: "The answer." } });
    expect(run.result.gaps).toContain("The answer has no output that is valid against the schema.");
  }
});
