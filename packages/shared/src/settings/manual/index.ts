export * from "./json-schema.ts";
export * from "./starter.ts";
