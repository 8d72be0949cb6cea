import { basename } from "node:path/posix";
import { InputError } from "@tutti/contract";
import type { Settings } from "@tutti/shared";
import type { NamedRole } from "@tutti/shared/protocol";
import { PathIndex, pacer, type Workspace } from "@tutti/workspace";
import { LRUCache } from "lru-cache";
import type { RunState } from "../run/state.ts";
import { type AgentFile, readAgentFile } from "./agent-file.ts";
import { entriesOf, toolsNamed, workingToolsOf } from "./role-tools.ts";

export type NamedRoles = Pick<RunState, "brokenRoles"> & { roles: NamedRole[]; warnings: string[] };

/** The earlier folder wins a name. */
const FOLDERS = [".tutti/agents", ".claude/agents"];
const MOST = { files: 200, fileBytes: 100_000, bytes: 2_000_000 };

/** A snapshot never changes, so neither do its roles. */
const bySnapshot = new LRUCache<string, NamedRoles>({ max: 16 });

/** A bad setting is an `InputError`. A bad agent file is a warning, since the run may have no use for it. */
export async function loadNamedRoles(
  settings: Pick<Settings, "roles">,
  workspace: Workspace | undefined,
): Promise<NamedRoles> {
  const configured = Object.entries(settings.roles).map(([name, role]) => roleOfSetting(name, role));
  const { roles, warnings, brokenRoles }: NamedRoles = workspace
    ? await rolesOfFiles(workspace)
    : { roles: [], warnings: [] };
  const unclaimed = roles.filter(({ name }) => !Object.hasOwn(settings.roles, name));
  return { roles: [...configured, ...unclaimed], warnings: [...warnings], brokenRoles };
}

function roleOfSetting(name: string, { extends: base, tools, ...rest }: Settings["roles"][string]): NamedRole {
  if (tools === undefined) return { name, base, ...rest };
  const available = workingToolsOf(base);
  const kept = entriesOf(tools).flatMap((entry) => {
    const named = toolsNamed(entry).filter((tool) => available.includes(tool));
    if (named.length > 0) return named;
    const message = `the role ${base} has no tool "${entry}". It has ${available.join(", ") || "none"}.`;
    throw InputError.at(`roles.${name}.tools`, message, "invalid_setting");
  });
  return { name, base, ...rest, tools: [...new Set(kept)] };
}

async function rolesOfFiles(workspace: Workspace): Promise<NamedRoles> {
  const index = new PathIndex(workspace.paths);
  const paths = FOLDERS.flatMap((folder) => [...index.under(folder)]).filter((path) => /\.md$/i.test(path));
  if (paths.length === 0) return { roles: [], warnings: [] };
  const loaded = bySnapshot.get(workspace.id) ?? (await readFiles(workspace, paths));
  bySnapshot.set(workspace.id, loaded);
  return loaded;
}

async function readFiles(workspace: Workspace, paths: string[]): Promise<NamedRoles> {
  const taken = withinLimits(workspace, paths);
  const texts = await Promise.all(taken.map(async (path) => ({ path, text: await textOf(workspace, path) })));
  const found = new Map<string, { path: string; role: NamedRole }>();
  const warnings: string[] = [];
  const broken: { name: string; fault: string }[] = [];
  const pace = pacer();
  for (const { path, text } of texts) {
    const file: AgentFile = typeof text === "string" ? readAgentFile(path, text) : skipped(path, text.unread);
    warnings.push(...file.warnings);
    await pace();
    if (!file.role) {
      const fault = file.warnings.at(-1);
      if (fault)
        for (const name of new Set([basename(path).replace(/\.md$/i, ""), file.declaredName ?? []].flat()))
          broken.push({ name: name.toLowerCase(), fault });
      continue;
    }
    // A file that was meant to narrow this role must not be replaced by a later one that does not.
    if (broken.some(({ name }) => name === file.role?.name)) continue;
    const first = found.get(file.role.name);
    if (!first) found.set(file.role.name, { path, role: file.role });
    else if (folderOf(first.path) === folderOf(path)) {
      warnings.push(...skipped(path, `${first.path} already defines ${file.role.name}`).warnings);
    }
  }
  const left = paths.length - taken.length;
  if (left > 0) {
    const limit = `${MOST.files} agent files, of ${MOST.bytes} bytes in all`;
    warnings.push(`A run reads at most ${limit}. ${left} were skipped, from ${paths[taken.length]} on.`);
  }
  return {
    roles: [...found.values()].map(({ role }) => role),
    warnings,
    brokenRoles: broken.length > 0 ? broken : undefined,
  };
}

function withinLimits(workspace: Workspace, paths: string[]): string[] {
  let bytes = 0;
  return paths.slice(0, MOST.files).filter((path) => {
    bytes += Math.min(workspace.sizeOf(path) ?? 0, MOST.fileBytes);
    return bytes <= MOST.bytes;
  });
}

async function textOf(workspace: Workspace, path: string): Promise<string | { unread: string }> {
  if ((workspace.sizeOf(path) ?? 0) > MOST.fileBytes) return { unread: `it has over ${MOST.fileBytes} bytes` };
  const content = await workspace.readText(path);
  if (content?.kind === "text") return content.text;
  return { unread: content?.kind === "link" ? "it is a link" : "it is not UTF-8 text" };
}

const folderOf = (path: string): string | undefined => FOLDERS.find((folder) => path.startsWith(folder));

const skipped = (path: string, cause: string): AgentFile => ({
  warnings: [`${path}: ${cause}. The file was skipped.`],
});
