/** The first use of a locale takes 15 ms, which a small count need not cost a command. */
export const number = (value: number): string =>
  Number.isInteger(value) && Math.abs(value) < 1000 ? `${value}` : value.toLocaleString("en-US");

export const counted = (count: number, noun: string): string => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** The first few of a list, and how many more there are. */
export function briefly(items: string[], most = 5): string {
  const more = items.length > most ? ` and ${number(items.length - most)} more` : "";
  return items.slice(0, most).join(", ") + more;
}
