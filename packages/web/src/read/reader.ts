import { parentPort, workerData } from "node:worker_threads";
import { WebError } from "../web-error.ts";
import { read } from "./read.ts";

// The program of a thread that reads one page. It is built as dist/page-reader.js.

export type ReaderReply = Awaited<ReturnType<typeof read>> | { refusal: string };

const reply: ReaderReply = await read(workerData).catch((error: unknown) => ({
  refusal: error instanceof WebError ? error.message : "It is too damaged, or too deeply nested, to be read.",
}));
parentPort?.postMessage(reply);
