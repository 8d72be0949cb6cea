import { redact } from "../access/secrets.ts";
import type { DocumentKey } from "../protocol/index.ts";

export const encodeDocument = (value: unknown): string => JSON.stringify(redact(value));

export function parseDocument<Document>(json: string | null | undefined, key: DocumentKey | undefined): Document {
  if (!json) throw new Error(`The run's document "${key}" is missing from Redis.`);
  return JSON.parse(json);
}
