import { redact } from "@tutti/shared";
import { clip, someOf } from "@tutti/shared/protocol";
import { upToLastReply } from "../challenge/seen.ts";
import type { Workbench } from "../host/workbench.ts";
import type { Entry, OfferedTool, Toolset } from "../loop/journal.ts";
import { isObject } from "../tools/arguments.ts";
import { malformed, refusal, type Tool } from "../tools/tool.ts";
import { Effects } from "./effects.ts";
import { type Grant, grantsFor } from "./grants.ts";
import { translateInput } from "./input.ts";
import { outputOf } from "./result.ts";
import { type Fault, faultOf, unlessAborted } from "./servers.ts";

const DESCRIPTION_CHARS = 1000;
const TARGET_CHARS = 300;

const ALREADY_SENT =
  "This call was not run: an earlier try at this work already sent it, and it may have taken effect. Make it again only if it must happen twice.";

/** Only once the model has seen the refusal is the same call its own decision. */
const wasHeldBack = (journal: readonly Entry[], tool: string, target: string): boolean =>
  upToLastReply(journal).some(
    (entry) =>
      entry.kind === "result" && entry.tool === tool && entry.target === target && entry.remark === ALREADY_SENT,
  );

const toolsetIn = (journal: readonly Entry[]): Toolset | undefined => journal.find((entry) => entry.kind === "toolset");

export const mcpWarnings = (journal: readonly Entry[]): string[] => toolsetIn(journal)?.warnings ?? [];

/** An agent's MCP tools. They are listed once, before its first turn, so that they stay the same all its life. */
export async function mcpToolsOf(bench: Workbench): Promise<Tool[]> {
  const { charter, journal, assignment, workplace, persona } = bench;
  if (!charter.mcp) return [];
  const isGranted = ({ roles }: { roles: string[] }): boolean => roles.some((role) => rolesOf(bench).includes(role));
  const wanted = charter.mcp.filter(isGranted).map(({ tool }) => tool);
  // The settings and the run's confidentiality may have changed since it began, and they have the last word.
  const grants = grantsFor(workplace.backbone.settings, assignment).filter(
    (grant) => wanted.includes(grant.name) && isGranted(grant),
  );
  const effects = grants.some(({ isReadOnly }) => !isReadOnly) ? await Effects.of(bench) : undefined;
  if (wanted.length > 0 && !toolsetIn(journal)) {
    const toolset = await listTools(bench, wanted, grants);
    bench.record(toolset);
    const missing = wanted.filter((name) => !toolset.tools.some((tool) => tool.name === name));
    const text = `These tools are out of reach: ${someOf(missing)}. If you need them, say so in ${persona.submit}.`;
    if (missing.length > 0) bench.record({ kind: "notice", reason: "no_tools", text });
    const sent = effects?.describe();
    if (sent) bench.record({ kind: "notice", reason: "earlier_calls", text: sent });
  }
  const offered = toolsetIn(journal)?.tools ?? [];
  return offered.map((tool) =>
    mcpTool(
      bench,
      tool,
      grants.find(({ name }) => name === tool.name),
      effects,
    ),
  );
}

/** A named role that lists its tools has given up its base role's others. */
function rolesOf({ assignment, named }: Workbench): string[] {
  return [...(named?.tools ? [] : [assignment.role]), ...(named ? [named.name] : [])];
}

async function listTools(bench: Workbench, wanted: string[], grants: Grant[]): Promise<Toolset> {
  const servers = [...new Set(grants.map(({ server }) => server))];
  const lists = await unlessAborted(
    Promise.all(servers.map((server) => bench.workplace.mcp.tools(server))),
    bench.waiting,
  );
  const toolset: Toolset = { kind: "toolset", tools: [], warnings: [] };
  for (const [index, listed] of lists.entries()) {
    const server = servers[index] ?? "";
    if ("fault" in listed) toolset.warnings.push(reported(bench, server, listed));
    else {
      for (const { name, tool } of grants.filter((grant) => grant.server === server)) {
        const found = listed.find((each) => each.name === tool);
        const description = clip(found?.description || found?.title || tool, DESCRIPTION_CHARS);
        if (found) toolset.tools.push(redact({ name, description, input: found.inputSchema }));
        else toolset.warnings.push(reported(bench, server, { fault: `it has no tool ${JSON.stringify(tool)}` }));
      }
    }
  }
  const barred = wanted.filter((name) => !grants.some((grant) => grant.name === name));
  const why = bench.assignment.confidential ? "the work is confidential" : "its service's settings do not grant them";
  if (barred.length > 0) toolset.warnings.push(`An agent worked without the MCP tools ${someOf(barred)}: ${why}.`);
  return toolset;
}

function reported({ log }: Workbench, server: string, { fault, output }: Fault): string {
  const message = `The MCP server "${server}" failed: ${fault}.`;
  log.warn({ server, output }, message);
  return message;
}

function mcpTool(
  bench: Workbench,
  { name, description, input }: OfferedTool,
  grant: Grant | undefined,
  effects: Effects | undefined,
): Tool {
  const { schema, decode } = translateInput(input);
  const spec = { type: "function", name, description, inputSchema: schema } as const;
  const read = (raw: unknown): Record<string, unknown> | undefined => {
    const value = decode(raw);
    const required = Array.isArray(input.required) ? input.required : [];
    return isObject(value) && required.every((field) => Object.hasOwn(value, field)) ? value : undefined;
  };
  const isFree = !grant || grant.isReadOnly || bench.charter.authorize?.includes(name);
  return {
    spec,
    bytes: Buffer.byteLength(JSON.stringify(spec)),
    inputToApprove: (raw) => (isFree ? undefined : read(raw)),
    async call(raw, { signal, beforeSideEffect }) {
      const args = read(raw);
      if (!args) return malformed("", `Call ${name} again with all of its required fields.`);
      const target = clip(redact(JSON.stringify(args)), TARGET_CHARS);
      if (!grant) return refusal(target, "This call was not run: this run may no longer use that tool.");
      const isRepeat = isFree && !grant.isReadOnly && effects?.wasSentByAnother(name, args);
      if (isRepeat && !wasHeldBack(bench.journal, name, target)) return refusal(target, ALREADY_SENT);
      const connection = await unlessAborted(bench.workplace.mcp.connect(grant.server), bench.waiting);
      if ("fault" in connection)
        return refusal(target, `This call was not run. ${reported(bench, grant.server, connection)}`);
      if (!grant.isReadOnly) {
        await beforeSideEffect();
        await effects?.note(name, args, target);
      }
      try {
        return outputOf(await connection.call(grant.tool, args, signal), `${name} ${target}`, target);
      } catch (error) {
        signal.throwIfAborted();
        const doubt = grant.isReadOnly
          ? ""
          : " Outcome unknown: the call may have taken effect. Do not simply repeat it.";
        return refusal(target, `${reported(bench, grant.server, faultOf(connection, error))}${doubt}`);
      }
    },
  };
}
