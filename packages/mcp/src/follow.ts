import type { RequestHandlerExtra } from "@modelcontextprotocol/sdk/shared/protocol.js";
import type { ServerNotification, ServerRequest } from "@modelcontextprotocol/sdk/types.js";
import type { Client } from "@tutti/client";
import { type Event, isFinal, type Run } from "@tutti/contract";

export type Call = RequestHandlerExtra<ServerRequest, ServerNotification>;

const TELL_EVERY_MS = 250;
/** Clients may start their timeout afresh at each notification. */
const MOST_SILENT_MS = 10_000;

/**
 * The run once it has ended or waits for a person, or as it is at `deadline`. It never fails, since the caller must not
 * lose a run that it has just started. Whatever ends the call, the run goes on.
 */
export async function follow(
  client: Client,
  run: Run,
  call: Call,
  { deadline, stopping }: { deadline: number; stopping?: AbortSignal },
): Promise<Run> {
  if (isFinal(run.status) || run.waiting || deadline <= Date.now()) return run;
  const over = new AbortController();
  const timer = setTimeout(() => over.abort(), deadline - Date.now());
  const signal = AbortSignal.any([over.signal, call.signal, ...(stopping ? [stopping] : [])]);
  const telling = tellProgress(client, run.id, call, signal);
  try {
    return await client.wait(run.id, { signal });
  } catch {
    return over.signal.aborted ? await client.get(run.id, { signal: call.signal }).catch(() => run) : run;
  } finally {
    clearTimeout(timer);
    over.abort();
    await telling;
  }
}

/** Only the newest event is told, so a replay or a busy run is no flood. */
async function tellProgress(client: Client, runId: string, call: Call, signal: AbortSignal): Promise<void> {
  const progressToken = call._meta?.progressToken;
  if (progressToken === undefined) return;
  let newest = "working";
  let told = { message: "", at: 0, progress: 0 };
  const tell = (): void => {
    if (newest === told.message && Date.now() - told.at < MOST_SILENT_MS) return;
    told = { message: newest, at: Date.now(), progress: told.progress + 1 };
    const params = { progressToken, progress: told.progress, message: `${runId}: ${newest}` };
    call.sendNotification({ method: "notifications/progress", params }).catch(() => {});
  };
  tell();
  const ticker = setInterval(tell, TELL_EVERY_MS);
  signal.addEventListener("abort", () => clearInterval(ticker));
  try {
    signal.throwIfAborted();
    for await (const event of client.events(runId, { signal })) newest = describe(event) ?? newest;
  } catch {
    // Progress is a courtesy: the wait goes on without it.
  }
  if (signal.aborted) clearInterval(ticker);
}

function describe({ type, data }: Event): string | undefined {
  if (type === "progress" || /^(model|agent|context)\./.test(type)) return undefined;
  const about = data as { package?: string; tool?: string; command?: string; verdict?: string };
  const subjects = [about.package, about.tool, about.command, about.verdict].filter(Boolean).join(", ");
  return `${type.replace(/[._]/g, " ")}${subjects && ` (${subjects})`}`.replace(/\p{Cc}+/gu, " ").slice(0, 200);
}
