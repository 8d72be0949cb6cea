import { z } from "zod";
import { marked, wholeNumber } from "../fields.ts";
import { ACCESS } from "./access.ts";

export const TELEMETRY = {
  logLevel: z
    .string()
    .toLowerCase()
    .pipe(z.enum(["debug", "info", "warn", "error", "silent"]))
    .default("info"),
  opsHost: marked(z.string().default("127.0.0.1"), "operatorOnly"),
  opsPort: marked(wholeNumber(0).max(65_535).optional(), "operatorOnly"),
  metricsToken: ACCESS.token,
};
