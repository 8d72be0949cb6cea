import { z } from "zod";

export const TELEMETRY = {
  logLevel: z.enum(["debug", "info", "warn", "error", "silent"]).default("info"),
};
