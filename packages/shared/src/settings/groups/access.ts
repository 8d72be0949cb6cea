import { z } from "zod";
import { httpUrl, marked, wholeNumber } from "../fields.ts";

export const ACCESS = {
  host: marked(z.string().default("127.0.0.1"), "operatorOnly"),
  port: wholeNumber(0).max(65_535).default(7420),
  token: marked(
    z
      .string()
      .regex(/^[\x21-\x7e]+$/, "may hold only printable ASCII, with no spaces")
      .optional(),
    "operatorOnly",
    "secret",
  ),
  url: marked(httpUrl.optional(), "operatorOnly"),
};
