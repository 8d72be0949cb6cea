import { numeric } from "@tutti/contract";
import { z } from "zod";
import { marked } from "../fields.ts";

const days = numeric("a number of days").max(36_500);

export const STORAGE = {
  home: marked(z.string().optional(), "operatorOnly"),
  // Not 0, which many read as "for ever", and which would delete each run as it ends.
  retentionDays: marked(
    days.positive("must be above 0. Leave it unset to keep runs for ever").optional(),
    "operatorOnly",
  ),
  snapshotDays: marked(days.min(0).default(7), "operatorOnly"),
};
