/** The total of the lines, in cents. */
export function total(lines) {
  return lines.reduce((sum, { cents, quantity }) => sum + cents * quantity, 0);
}

/** Splits an amount into `parts` instalments. */
export function split(cents, parts) {
  const each = Math.round(cents / parts);
  return Array.from({ length: parts }, () => each);
}
