import { expect, test } from "vitest";
import { translateInput } from "./input.ts";

const object = (properties, more) => ({ type: "object", properties, ...more });

function expectPortable(schema) {
  expect(["type", "description", "enum", "items", "properties", "required"]).toEqual(
    expect.arrayContaining(Object.keys(schema)),
  );
  expect(["object", "array", "string", "number", "integer", "boolean"]).toContain(schema.type);
  if (schema.enum) expect(schema.type).toBe("string");
  if (schema.type === "array") expectPortable(schema.items);
  if (schema.type === "object") expect(Object.keys(schema.properties)).not.toEqual([]);
  for (const field of Object.values(schema.properties ?? {})) expectPortable(field);
}

test("references, unions, maps and numeric choices reach the model in the common subset, and come back whole", () => {
  const { schema, decode } = translateInput(
    object(
      {
        owner: { $ref: "#/$defs/person", description: "Who" },
        due: { anyOf: [{ type: "string", format: "date" }, { type: "null" }] },
        id: { type: ["string", "number"] },
        labels: { type: "object", additionalProperties: { type: "string" } },
        level: { enum: [1, 2] },
        rows: { type: "array", items: {} },
        note: { type: "string" },
        limit: { type: "integer" },
      },
      { $defs: { person: object({ age: { type: "integer", minimum: 0 } }) }, required: ["owner", "gone"] },
    ),
  );
  expectPortable(schema);
  expect(schema).toMatchObject({
    required: ["owner"],
    properties: {
      owner: { description: "Who", properties: { age: { description: "minimum: 0" } } },
      due: { type: "string" },
    },
  });
  expect(
    decode({
      owner: '{"age":"4"}',
      due: null,
      id: "007",
      labels: '{"a":"b"}',
      level: "2",
      rows: ["[1]"],
      note: "",
      limit: null,
    }),
  ).toEqual({ owner: { age: 4 }, due: null, id: "007", labels: { a: "b" }, level: 2, rows: [[1]], note: "" });
});

test.each([
  ["no fields", { type: "object" }, { unused: "x" }, {}],
  ["a field that providers refuse", object({ $top: { type: "number" } }), { arguments: '{"$top":1}' }, { $top: 1 }],
  ["free fields", { type: "object", additionalProperties: true }, { arguments: '{"a":1}' }, { a: 1 }],
])("a tool with %s still has an object of plain fields", (_, input, sent, meant) => {
  const { schema, decode } = translateInput(input);
  expectPortable(schema);
  expect(decode(sent)).toEqual(meant);
});

test("a schema that refers to itself stays small", () => {
  const fields = Object.fromEntries([..."abcdefghij"].map((name) => [name, { $ref: "#/$defs/node" }]));
  const { schema } = translateInput(object(fields, { $defs: { node: object(fields) } }));
  expectPortable(schema);
  expect(JSON.stringify(schema).length).toBeLessThan(50_000);
});
