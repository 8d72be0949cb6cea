import { InputError } from "@tutti/contract";

export type Path = readonly PropertyKey[];

/** The part of a text that holds the plan, and the line of the whole text on which it begins. */
export type Source = { text: string; firstLine: number };

/** What a format's reader hands over to be checked against the schema. */
export type Reading = {
  value: unknown;
  /** The line of a field, or else of the nearest thing that holds it. */
  lineOf(path: Path): number | undefined;
  /** What the format calls a field of ours, where that differs. */
  names?: Names;
};

export type Names = Readonly<Record<string, string>>;

/** `dependsOn`, `depends_on` and `DEPENDS-ON` are one name. */
export const folded = (name: PropertyKey): string => String(name).toLowerCase().replace(/[_-]/g, "");

export const ourName = (name: string, names: Names): string =>
  Object.keys(names).find((ours) => folded(names[ours] ?? ours) === folded(name)) ?? name;

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export function lineAt({ text, firstLine }: Source, offset: number): number {
  let line = firstLine;
  for (let at = text.indexOf("\n"); at !== -1 && at < offset; at = text.indexOf("\n", at + 1)) line++;
  return line;
}

export const withLine = (message: string, line: number | undefined): string =>
  line === undefined ? message : `${message} (line ${line})`;

export const fault = (message: string, line?: number): InputError =>
  InputError.at("plan", withLine(message, line), "invalid_plan");
