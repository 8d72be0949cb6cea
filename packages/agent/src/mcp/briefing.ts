import type { Desk } from "../brief/desk.ts";

/** Whoever plans has to know which role can do what. */
export function writeMcpTools({ letter, charter }: Desk): void {
  const byRoles = new Map<string, string[]>();
  for (const { tool, roles, needsApproval } of charter.mcp ?? []) {
    const key = roles.join(", ");
    byRoles.set(key, [...(byRoles.get(key) ?? []), needsApproval ? `${tool} (a person must approve each call)` : tool]);
  }
  letter.list(
    "Tools of outside services, by the roles that have them",
    [...byRoles].map(([roles, tools]) => `${roles}: ${tools.join(", ")}`),
  );
}
