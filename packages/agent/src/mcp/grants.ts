import { createHash } from "node:crypto";
import { InputError, nearest } from "@tutti/contract";
import { BASE_ROLES, type Charter, DEFAULT_TENANT, type Settings, someOf } from "@tutti/shared";

export type McpServer = Settings["mcpServers"][string];

/** One tool of a server, as the operator has set it up. `name` is what models, requests and events call it. */
export type Grant = { name: string; server: string; tool: string; roles: string[]; isReadOnly: boolean };
type Audience = { tenant: string; confidential?: boolean };

const MOST_NAME_CHARS = 64;

/** Every provider takes letters, digits, dashes and underscores. A name that had to change stays unique by its hash. */
function offeredName(server: string, tool: string): string {
  const name = `${server}__${tool}`;
  if (/^[\w-]+$/.test(name) && name.length <= MOST_NAME_CHARS) return name;
  const hash = createHash("sha256").update(name).digest("hex").slice(0, 6);
  return `${name.replace(/[^\w-]/g, "_").slice(0, MOST_NAME_CHARS - hash.length - 1)}_${hash}`;
}

export function grantsOf(server: string, { readOnly, gated, roles }: McpServer): Grant[] {
  return [...new Set([...readOnly, ...gated])].map((tool) => ({
    name: offeredName(server, tool),
    server,
    tool,
    roles,
    isReadOnly: readOnly.includes(tool),
  }));
}

/** A misspelt role would get no tools, and any project could claim its name with an agent file. */
export function checkGrantedRoles({ mcpServers, roles }: Pick<Settings, "mcpServers" | "roles">): void {
  const known = [...BASE_ROLES, ...Object.keys(roles)];
  for (const [name, server] of Object.entries(mcpServers)) {
    const unknown = server.roles.find((role) => !known.includes(role));
    if (unknown === undefined) continue;
    const meant = nearest(unknown, known);
    const advice = meant ? `Did you mean "${meant}"?` : "A named role must be defined under roles.";
    throw InputError.at(
      `mcpServers.${name}.roles`,
      `there is no role ${JSON.stringify(unknown)}. ${advice}`,
      "invalid_setting",
    );
  }
}

/** A server acts with the operator's own rights, so no other tenant has it unless it is named. */
export function grantsFor({ mcpServers }: Pick<Settings, "mcpServers">, { tenant, confidential }: Audience): Grant[] {
  return Object.entries(mcpServers).flatMap(([name, server]) => {
    const tenants = server.tenants.length > 0 ? server.tenants : [DEFAULT_TENANT];
    const isOpen = (tenants.includes(tenant) || tenants.includes("*")) && (server.confidential || !confidential);
    return isOpen ? grantsOf(name, server) : [];
  });
}

/** What a new run's charter says of MCP tools. Throws an `InputError` if it authorizes one that it does not have. */
export function mcpToolsOfRun(
  settings: Pick<Settings, "mcpServers">,
  audience: Audience,
  authorize: readonly string[] = [],
): Charter["mcp"] {
  const grants = grantsFor(settings, audience);
  const names = grants.map(({ name }) => name);
  const unknown = authorize.findIndex((tool) => !names.includes(tool));
  if (unknown >= 0) {
    const gated = grants.flatMap(({ name, isReadOnly }) => (isReadOnly ? [] : name));
    const known = gated.length > 0 ? `It can authorize ${someOf(gated, 30)}` : "It has none that needs authorizing";
    throw InputError.at(`authorize[${unknown}]`, `is not an MCP tool of this run. ${known}`);
  }
  const tools = grants.map(({ name, roles, isReadOnly }) => ({
    tool: name,
    roles,
    needsApproval: !isReadOnly && !authorize.includes(name),
  }));
  return tools.length > 0 ? tools : undefined;
}
