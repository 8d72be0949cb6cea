import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

export const LLAMA_SERVER = { commands: ["llama-server"], packages: { conda: "llama.cpp=*=cpu*" } };

const TUNING = [
  // It notices a cancelled call only between batches, and until then the next call waits.
  ...["--batch-size", "512"],
  // conda-forge's build has no 16-bit float instructions, and attention on the default cache is very slow without them.
  ...["--cache-type-k", "f32", "--cache-type-v", "f32", "--flash-attn", "off"],
];

/**
 * Starts llama-server on loopback, behind a meter: Tutti's own figures cannot show that Tutti kept to a cap.
 * `calls` gains a `{ tokens, refused, error }` for each request.
 */
export async function startModelServer({ path, window, flags }, logFolder) {
  const log = join(logFolder, "llama-server.log");
  const address = ["--host", "127.0.0.1", "--port", "0"];
  // Its threads wait for each other, so one that loses its core to other work stalls them all.
  const threads = Math.ceil(availableParallelism() / 2);
  const size = ["--ctx-size", String(window), "--parallel", "1", "--threads", String(threads)];
  const args = ["llama-server", "--model", path, ...address, ...size, ...TUNING, "--seed", "1", "--offline", ...flags];
  const server = spawn("nice", args, { stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(server, "exit");
  process.once("exit", () => server.kill("SIGKILL"));

  const origin = await new Promise((resolve, reject) => {
    createInterface({ input: server.stderr }).on("line", (line) => {
      appendFileSync(log, `${line}\n`);
      const [, origin] = line.match(/listening on (http:\S+)/) ?? [];
      if (origin) resolve(origin);
    });
    exited.then(() => reject(new Error(`llama-server did not start. See ${log}`)), reject);
  });

  const calls = [];
  const meter = createServer(async (incoming, outgoing) => {
    const call = { tokens: 0 };
    calls.push(call);
    const sent = await text(incoming).catch(() => "");
    const { status, reply } = await relay(origin + incoming.url, sent, outgoing);
    call.tokens = Number(reply.match(/"total_tokens":(\d+)/)?.[1] ?? 0);
    call.refused = status >= 400;
    // An error in the middle of a stream comes under status 200.
    call.error = (call.refused ? reply : reply.match(/^data: (\{"error".*)/m)?.[1])?.slice(0, 400);
    appendFileSync(join(logFolder, "exchanges.jsonl"), `${JSON.stringify({ sent, status, reply })}\n`);
  });
  await once(meter.listen(0, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${meter.address().port}/v1`,
    calls,
    async stop() {
      meter.close().closeAllConnections();
      server.kill("SIGKILL");
      await exited;
    },
  };
}

/** Passes the reply on as it streams, and resolves to as much of it as came before either side hung up. */
function relay(url, body, outgoing) {
  const seen = { status: undefined, reply: "" };
  const upstream = request(url, { method: "POST", headers: { "content-type": "application/json" } }, (response) => {
    seen.status = response.statusCode;
    response.setEncoding("utf8").on("data", (piece) => {
      seen.reply += piece;
    });
    response.on("error", () => outgoing.destroy()).pipe(outgoing.writeHead(response.statusCode, response.headers));
  });
  upstream.on("error", () => outgoing.destroy()).end(body);
  return once(outgoing, "close").then(() => {
    upstream.destroy();
    return seen;
  });
}
