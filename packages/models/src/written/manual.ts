import { randomUUID } from "node:crypto";
import { mkdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fieldErrors, formatFieldError } from "@tutti/contract";
import { parse as parseYaml } from "yaml";
import type { Model } from "../model.ts";
import { filesOf, folderFailure, type RequestFiles } from "./folder.ts";
import { requestPage } from "./request-page.ts";
import { playReply, WrittenReply } from "./written-reply.ts";

/** Polled, since change events do not cross a container's mount or a network share. */
const POLL_MS = 150;
const MOST_REPLY_BYTES = 4 * 1024 * 1024;

/** Writes each request to a file in the folder, and waits for someone to write the reply beside it. */
export function manual(folder: string): Model["call"] {
  return async (request, options) => {
    const { signal } = options;
    signal.throwIfAborted();
    const files = filesOf(folder, request);
    try {
      await mkdir(folder, { recursive: true, mode: 0o700 });
      await rm(files.withdrawn, { force: true });
      await writeAtomically(files.waiting, requestPage(request, files));
      const written = await awaitReply(files, signal);
      await settle(files, files.answered);
      return playReply(written, request, options);
    } catch (error) {
      if (!signal.aborted) throw folderFailure(folder, error);
      await settle(files, files.withdrawn);
      throw signal.reason;
    }
  };
}

async function awaitReply(files: RequestFiles, signal: AbortSignal): Promise<WrittenReply> {
  let previous: string | undefined;
  let judged: string | undefined;
  for (;;) {
    const stats = await stat(files.reply).catch(() => undefined);
    const version = stats && `${stats.ino} ${stats.size} ${stats.mtimeMs}`;
    // Half of a YAML file is often valid YAML, so only a file that has stopped changing is read.
    if (stats && version === previous && version !== judged) {
      judged = version;
      try {
        if (stats.size > MOST_REPLY_BYTES) throw new Error(`It is larger than ${MOST_REPLY_BYTES} bytes.`);
        return parseReply(await readFile(files.reply, "utf8"));
      } catch (error) {
        const problem = (error as Error).message.trimEnd();
        await writeAtomically(files.problem, `${files.reply} was not accepted.\n\n${problem}\n\nSave it again.\n`);
      }
    }
    previous = version;
    await sleep(POLL_MS, undefined, { signal });
  }
}

function parseReply(source: string): WrittenReply {
  // `trim` also drops a byte order mark.
  const fenced = /^(`{3,})\w*[ \t]*\r?\n(.*\n)\1$/s.exec(source.trim());
  const parsed = WrittenReply.safeParse(
    parseYaml(fenced?.[2] ?? source, { logLevel: "error", maxAliasCount: 0 }) ?? {},
  );
  if (!parsed.success) throw new Error(fieldErrors(parsed.error.issues).map(formatFieldError).join("\n"));
  if (parsed.data.text === undefined && !parsed.data.calls?.length)
    throw new Error("It needs `text`, `calls` or both.");
  return parsed.data;
}

/** The files only inform people by now, so one that somebody has removed is no reason to lose the reply. */
async function settle(files: RequestFiles, outcome: string): Promise<void> {
  await Promise.allSettled([rename(files.waiting, outcome), rm(files.problem)]);
}

async function writeAtomically(path: string, text: string): Promise<void> {
  const draft = join(dirname(path), `.${randomUUID()}`);
  await writeFile(draft, text);
  await rename(draft, path);
}
