import { closedObject, TenantName } from "@tutti/contract";
import { z } from "zod";
import { flag, httpUrl, listOf, marked, seconds } from "../fields.ts";

/** With no underscore in it, a server's name cannot run into a tool's. */
const ServerName = z.string().regex(/^[a-z][a-z0-9-]{0,23}$/, "must be up to 24 small letters, digits and dashes");
const text = z.union([z.string(), z.number(), z.boolean()], "must be text").transform(String);
const toolNames = listOf(z.string().min(1).max(128));
const tenant = z
  .string()
  .refine((name) => name === "*" || TenantName.safeParse(name).success, 'must name a tenant, or be "*"');

const McpServer = closedObject({
  command: z.string().trim().min(1).optional(),
  args: z.array(text).optional(),
  env: z.record(z.string(), text).optional(),
  cwd: z.string().regex(/^\//, "must be an absolute path").optional(),
  url: httpUrl.optional(),
  headers: z.record(z.string(), text).optional(),
  roles: listOf(z.string().trim().toLowerCase().min(1)),
  readOnly: toolNames,
  gated: toolNames,
  tenants: listOf(tenant),
  confidential: flag.default(false),
  seconds: seconds.default(60),
}).superRefine((server, context) => {
  const refuse = (message: string, ...path: string[]): void => context.addIssue({ code: "custom", message, path });
  if (Boolean(server.command) === Boolean(server.url)) return refuse("needs either a command or a url");
  for (const field of server.url ? (["args", "env", "cwd"] as const) : (["headers"] as const)) {
    if (server[field]) refuse(`goes only with a ${server.url ? "command" : "url"}`, field);
  }
  if (server.roles.length === 0) refuse("must name the roles that get its tools", "roles");
  const both = server.gated.find((tool) => server.readOnly.includes(tool));
  if (both) refuse(`has ${JSON.stringify(both)}, which is also under readOnly`, "gated");
});
type McpServer = z.infer<typeof McpServer>;

/** Other variables hold such things as paths, which must not vanish from all that agents read. */
const namesASecret = (variable: string): boolean =>
  /key|token|secret|passw|passphrase|auth|credential|cookie|_pat$/i.test(variable);

const secretsOf = ({ url, headers = {}, env = {} }: McpServer): unknown => [
  url,
  Object.entries({ ...headers, ...env }).flatMap(([name, value]) =>
    namesASecret(name) || value.includes("://") ? value : [],
  ),
];

export const TOOLS = {
  mcpServers: marked(
    z
      .record(ServerName, McpServer, {
        error: (issue) => (issue.code === "invalid_key" ? issue.issues[0]?.message : undefined),
      })
      .default({}),
    "structured",
    "operatorOnly",
    { secret: (servers) => Object.values(servers).map(secretsOf) },
  ),
};
