export type JsonSchema = {
  type?: "object" | "array" | "string" | "number" | "integer" | "boolean";
  description?: string;
  enum?: string[];
  items?: JsonSchema;
  properties?: Record<string, JsonSchema>;
  required?: string[];
};

/** For each field to offer: its description (empty when its name says it all), or the hints for its own fields. */
export type FieldHints = { [field: string]: string | FieldHints };

/** Only what every provider takes: objects, arrays, scalars and string enums. Bounds are checked on our side. */
export function offeredSchema(schema: JsonSchema, hints: string | FieldHints): JsonSchema {
  const description = typeof hints === "string" && hints ? { description: hints } : {};
  if (schema.items) {
    return {
      type: "array",
      ...description,
      items: offeredSchema(schema.items, typeof hints === "string" ? "" : hints),
    };
  }
  if (typeof hints === "string")
    // No provider takes a field of any type, so it is asked for as JSON text.
    return { type: schema.type ?? "string", ...(schema.enum && { enum: schema.enum }), ...description };

  const properties = Object.entries(hints).map(([field, hint]) => {
    const property = schema.properties?.[field];
    if (!property) throw new Error(`A tool offers the field "${field}", which its input lacks.`);
    return [field, offeredSchema(property, hint)];
  });
  const required = schema.required?.length ? { required: schema.required } : {};
  return { type: "object", properties: Object.fromEntries(properties), ...required };
}
