import { KeyId, KeyRequest, parseInput } from "@tutti/contract";
import { hashOfToken, keyIdOf, kindOfToken } from "@tutti/shared";
import { loadSettings } from "@tutti/shared/settings";
import { EXIT, type ExitCode } from "../exit.ts";
import { withConductor } from "../runs/connection.ts";
import { print, printJson, say } from "../terminal/output.ts";
import { oneLine, table } from "../terminal/wording.ts";

type Flags = { json?: boolean };

export async function create(
  tenant: string,
  { json, scopes, ...rest }: Flags & { name?: string; scopes?: string; days?: string },
): Promise<ExitCode> {
  const wanted = scopes?.toLowerCase().match(/[^\s,]+/g);
  const request = parseInput(KeyRequest, { tenant, scopes: wanted, ...rest });
  const key = await withConductor(loadSettings(), (client) => client.createKey(request));
  if (json) printJson(key);
  else print(key.token);
  say(`Made ${key.id} for ${key.tenant}, with ${key.scopes.join(", ")}. The key cannot be shown again.`);
  if (key.scopes.includes("admin")) say("With admin, it can make keys for every tenant.");
  return EXIT.ok;
}

export async function list(tenant: string | undefined, { json }: Flags): Promise<ExitCode> {
  const keys = await withConductor(loadSettings(), (client) => client.listKeys({ tenant }));
  const moment = (iso: string): string => iso.replace(/\.\d+/, "");
  const rows = keys.map(({ id, tenant, scopes, createdAt, expiresAt, name = "" }) => [
    id,
    tenant,
    scopes.join(","),
    moment(createdAt),
    moment(expiresAt ?? "never"),
    oneLine(name, 60),
  ]);
  if (json) printJson({ keys });
  else if (keys.length === 0) say("There are no keys. `tutti keys create TENANT` makes one.");
  else print(table([["ID", "TENANT", "SCOPES", "MADE", "ENDS", "NAME"], ...rows]).join("\n"));
  return EXIT.ok;
}

/** Whoever finds a leaked key has the key, and not its id. */
export async function revoke(given: string): Promise<ExitCode> {
  const id = kindOfToken(given) === "key" ? keyIdOf(hashOfToken(given)) : parseInput(KeyId, given, ["id"]);
  await withConductor(loadSettings(), (client) => client.revokeKey(id));
  say(`Revoked ${id}.`);
  return EXIT.ok;
}
