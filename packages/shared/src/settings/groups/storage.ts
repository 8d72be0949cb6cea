import { z } from "zod";
import { marked } from "../fields.ts";

export const STORAGE = {
  home: marked(z.string().optional(), "operatorOnly"),
};
