import { closedObject } from "@tutti/contract";
import { z } from "zod";
import { absolutePaths, dollars, marked, seconds, variableNames, wholeNumber } from "../fields.ts";

const SandboxLimits = closedObject({
  processes: wholeNumber(16).default(2048),
  fileMb: wholeNumber(1).default(4096),
  memoryMb: wholeNumber(64).default(16_384),
});
const PeerReserve = closedObject({ tokens: wholeNumber(1).default(200_000), usd: dollars.default(1) });

export const COMMANDS = {
  sandbox: marked(z.enum(["auto", "container"]).default("auto"), "operatorOnly"),
  sandboxPaths: marked(absolutePaths, "structured", "operatorOnly"),
  sandboxLimits: marked(SandboxLimits.prefault({}), "structured", "operatorOnly"),
  commandSeconds: seconds.default(600),
  setupVariables: marked(variableNames, "structured", "operatorOnly"),
  setupSeconds: seconds.default(1200),
  setupShareMb: wholeNumber(0).default(256),
  cacheMb: wholeNumber(0).default(10_240),
  peerCommand: marked(z.string().trim().min(1).optional(), "operatorOnly"),
  peerVariables: marked(variableNames, "structured", "operatorOnly"),
  peerPaths: marked(absolutePaths, "structured", "operatorOnly"),
  peerSeconds: seconds.default(1200),
  peerReserve: marked(PeerReserve.prefault({}), "structured", "operatorOnly"),
};
