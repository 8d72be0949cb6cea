import { anyOf } from "../protocol/text.ts";
import { secretsOf } from "../settings/fields.ts";
import { SETTING_NAMES, type Settings, SettingsFile } from "../settings/schema.ts";

const MARK = "[secret]";
const SHORTEST_SECRET = 8;

/** Tutti's own tokens are known by their shape, because most processes never hold them. */
const OWN_TOKENS = "tutti_(?:admin|key|session|code)_[0-9a-f]{48,64}";

/** A placeholder such as `ollama` or `password` guards nothing, and hiding it would mangle ordinary text. */
const isPlaceholder = (value: string): boolean => value.length < SHORTEST_SECRET || /^[a-z]{1,12}$/.test(value);

// Secrets belong to the process: whichever part of it learns one, no other part may let it out.
const spellings = new Set<string>();
let pattern = new RegExp(OWN_TOKENS, "g");

/** From now on `redact` hides these too, as they are and as JSON or a URL would spell them. */
export function guardSecrets(...values: (string | undefined)[]): void {
  for (const given of values) {
    const value = given?.trim().toWellFormed();
    if (!value || isPlaceholder(value)) continue;
    spellings.add(value).add(JSON.stringify(value).slice(1, -1)).add(encodeURIComponent(value));
  }
  // An alternative that matches nothing would still make the search several times slower.
  if (spellings.size > 0) pattern = new RegExp(`${OWN_TOKENS}|${anyOf(spellings)}`, "g");
}

/** Guards every setting with the `secret` trait, and the providers' keys. */
export function guardSettings(settings: Settings, env: Record<string, string | undefined> = process.env): void {
  guardSecrets(
    ...SETTING_NAMES.flatMap((name) => secretsOf(SettingsFile.shape[name], settings[name])),
    ...Object.keys(env).flatMap((name) => (name.endsWith("_API_KEY") ? env[name] : [])),
  );
}

/** The same text, or plain data, with each secret as `[secret]`. What holds none is given back as it is. */
export const redact = <Value>(value: Value): Value => (holdsSecret(value) ? (masked(value) as Value) : value);

const isPlainObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;

function holdsSecret(value: unknown): boolean {
  if (typeof value === "string") return value.length >= SHORTEST_SECRET && value.search(pattern) >= 0;
  if (Array.isArray(value)) return value.some(holdsSecret);
  if (isPlainObject(value)) for (const key in value) if (holdsSecret(key) || holdsSecret(value[key])) return true;
  return false;
}

function masked(value: unknown): unknown {
  if (typeof value === "string") return value.replace(pattern, MARK);
  if (Array.isArray(value)) return value.map(masked);
  return isPlainObject(value) ? Object.fromEntries(masked(Object.entries(value)) as [string, unknown][]) : value;
}

/** For logs and errors, which nobody edits: a URL's user and password go too, whoever's they are. */
export const redactMessage = (text: string): string =>
  redact(text).replace(/(?<=:\/\/)[^\s/"\\]{1,2000}@/g, `${MARK}@`);
