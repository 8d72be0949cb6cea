import { parentPort } from "node:worker_threads";
import type { Download } from "../download.ts";
import { WebError } from "../web-error.ts";
import { read } from "./read.ts";

// The program of a thread that reads pages, one at a time. It is built as dist/page-reader.js.

export type ReaderReply = Awaited<ReturnType<typeof read>> | { refusal: string };

parentPort?.on("message", async (download: Download) => {
  const reply: ReaderReply = await read(download).catch((error: unknown) => ({
    refusal: error instanceof WebError ? error.message : "It is too damaged, or too deeply nested, to be read.",
  }));
  parentPort?.postMessage(reply);
});
