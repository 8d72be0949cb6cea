import { z } from "zod";
import { listOf, marked } from "../fields.ts";

const hostName = z
  .string()
  .regex(/^([\w.-]+|[\da-f]*:[\da-f]*:[\da-f:.]*)$/i, "must be a host's name or address, with no port");

export const WEB = {
  allowedHosts: marked(listOf(hostName), "structured", "operatorOnly"),
};
