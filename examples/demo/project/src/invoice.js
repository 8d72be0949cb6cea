import { addMonths } from "./dates.js";
import { split, total } from "./money.js";

export function createInvoice({ issued, lines, instalments }) {
  const cents = total(lines);
  return {
    cents,
    instalments: split(cents, instalments).map((share, index) => ({
      cents: share,
      due: addMonths(issued, index + 1),
    })),
  };
}
