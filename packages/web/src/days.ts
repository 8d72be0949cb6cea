const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const MONTH = String.raw`(?<month>${MONTHS.join("|")})[a-z]{0,6}\.?`;
const DAY = String.raw`(?<day>\d\d?)(?:st|nd|rd|th)?`;
const YEAR = String.raw`(?<year>(?:19|20)\d\d)`;

/** Not 03/04/2024, which is two different days. The second form is a PDF's. */
const FORMS = [
  String.raw`${YEAR}[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)(?!\d)`,
  String.raw`(?:D:)?${YEAR}(?<month>\d\d)(?<day>\d\d)`,
  `(?:[a-z]{3,9},? )?${DAY} ${MONTH},? ${YEAR}`,
  `(?:[a-z]{3,9},? )??${MONTH} ${DAY},? ${YEAR}`,
].map((form) => new RegExp(`^${form}`, "i"));

/** The day that a text starts with, as YYYY-MM-DD. It stays in its writer's time zone. */
export function dayOf(text: unknown): string | undefined {
  if (typeof text !== "string") return undefined;
  const { year, month, day } = FORMS.map((form) => form.exec(text.trim())?.groups).find(Boolean) ?? {};
  if (!year || !month || !day) return undefined;
  const monthIndex = /\d/.test(month) ? Number(month) - 1 : MONTHS.indexOf(month.toLowerCase());
  const date = new Date(Date.UTC(Number(year), monthIndex, Number(day)));
  // Systems that lack a date often give the start of Unix time.
  return date.getUTCMonth() === monthIndex && date.getTime() !== 0 ? date.toISOString().slice(0, 10) : undefined;
}
