import { closedObject, numeric, PolicyOverrides, SomeCaps } from "@tutti/contract";
import { z } from "zod";
import { keyPart, marked } from "../fields.ts";
import { RoleSettings } from "../roles.ts";

const Preset = closedObject({ ...PolicyOverrides.shape, caps: SomeCaps.optional() });

export const RUNS = {
  presets: marked(z.record(keyPart, Preset).default({}), "structured"),
  roles: marked(RoleSettings.default({}), "structured"),
  ceilings: marked(SomeCaps.default({}), "structured"),
  missingRoleSeconds: numeric("a number of seconds").min(0.1).max(86_400).default(20),
};
