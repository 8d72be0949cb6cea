import { checkGrantedRoles, tryMcpServers } from "@tutti/agent";
import type { CheckupRequest, Diagnosis } from "@tutti/contract";
import { hasSearch, plural, type Settings, someOf } from "@tutti/shared";
import { about } from "./diagnosis.ts";

type Calls = CheckupRequest["calls"];
/** This is where an operator reads the names of a server's tools. */
const MOST_NAMES = 500;
const search = about("search");

/** Each engine alone, since in a run one that works would hide one that does not. */
export async function examineSearch(settings: Settings, calls: Calls, signal: AbortSignal): Promise<Diagnosis[]> {
  if (!hasSearch(settings))
    return [search.skipped("None is set up: scouts can fetch pages, but not search. See docs/research.md.")];
  if (calls === "none") return [search.skipped("It is set up, and was not tried.")];
  const { enginesOf, searchWeb } = await import("@tutti/web");
  const fix = "Check its address or key. See docs/research.md.";
  return Promise.all(
    enginesOf(settings).map((engine) =>
      searchWeb([engine], { query: "weather" }, signal).then(
        ({ hits }) =>
          hits.length > 0
            ? search.ok(`${engine.name} gave ${plural(hits.length, "result")}.`)
            : search.warning(`${engine.name} answered, but found nothing for a common word.`, fix),
        (error: Error) => search.fault(error.message, fix),
      ),
    ),
  );
}

export async function examineMcpServers(settings: Settings, calls: Calls): Promise<Diagnosis[]> {
  try {
    checkGrantedRoles(settings);
  } catch (error) {
    return [about("mcp").fault((error as Error).message, "See docs/mcp-tools.md.")];
  }
  if (calls === "none")
    return Object.keys(settings.mcpServers).map((name) =>
      about(`mcp ${name}`).skipped("It is set up, and was not tried."),
    );
  return (await tryMcpServers(settings)).flatMap((trial) => {
    const { ok, warning, fault } = about(`mcp ${trial.name}`);
    if ("fault" in trial) {
      const message = [`It cannot be used: ${trial.fault}.`, trial.output ?? ""].join("\n").trim();
      return [fault(message, "Check its entry in TUTTI_MCP_SERVERS. See docs/mcp-tools.md.")];
    }
    const { tools, missing, others } = trial;
    const rest = others.length > 0 ? `It also has ${someOf(others, MOST_NAMES)}.` : "It has no others.";
    const fix = `Name its tools under readOnly or gated. ${rest}`;
    if (missing.length > 0) return [fault(`It has no tool ${someOf(missing)}.`, fix)];
    return [
      tools.length > 0
        ? ok(`Agents get ${someOf(tools, MOST_NAMES)}. ${rest}`)
        : warning("Agents get none of its tools.", fix),
    ];
  });
}
