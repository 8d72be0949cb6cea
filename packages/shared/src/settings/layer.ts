import { InputError } from "@tutti/contract";
import type { Document } from "yaml";
import { boundedDocument } from "../yaml/index.ts";

export type Env = Record<string, string | undefined>;

/** What one source sets, and how to tell a person where it says so. */
export type Layer = {
  values: Record<string, unknown>;
  nameOf: (setting: string) => string;
  lineOf?: (path: PropertyKey[]) => number;
};

export const MOST_FAULTS = 20;

export const badSetting = (where: string, message: string): InputError =>
  InputError.at(where, message, "invalid_setting");

export const lineAt = (text: string, offset: number): number => text.slice(0, offset).split("\n").length;

export function readYaml(text: string, origin: string): { value: unknown; document: Document } {
  const refuse = (cause: string, offset: number): InputError =>
    badSetting(origin, `${cause} (line ${lineAt(text, offset)})`);
  const read = boundedDocument(text, { merge: true, resolveKnownTags: false });
  if ("cause" in read) throw refuse(read.malformed ? `is not YAML: ${read.cause}` : read.cause, read.offset);
  const { document } = read;
  // Such as `!ENV KEY`, which would otherwise be read as the text KEY.
  const tag = document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
  if (tag) throw refuse("has a tag that Tutti does not know: put text that starts with ! in quotes", tag.pos[0]);
  try {
    return { value: blanksUnset(document.toJS({ maxAliasCount: -1 })), document };
  } catch (error) {
    throw badSetting(origin, `is not YAML: ${(error as Error).message}`);
  }
}

/** A key with nothing after it is not set. As null, a number would be read as 0. */
function blanksUnset(value: unknown): unknown {
  if (value === null) return undefined;
  if (Array.isArray(value)) return value.map(blanksUnset);
  if (typeof value !== "object") return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, blanksUnset(inner)]));
}
