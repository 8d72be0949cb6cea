import { execFileSync } from "node:child_process";
import { constants, mkdirSync, openSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { batchOf } from "../support/audit.ts";
import { startScriptedModel } from "../support/scripted-model.ts";
import { packageOf } from "../support/team.ts";
import { PRICE, replyTo, sceneIn } from "./scenes.ts";

const MODEL = "openai-compatible/chaos";
const OUTPUT_TOKENS = 40;

/** The serial numbers of the replies that a text holds. */
export const repliesIn = (text) => [...text.matchAll(/"reply_(\d+)_0"/g)].map(([, serial]) => Number(serial));

/**
 * What the fleet's work leaves outside it: the model server's log, and the marks of commands. Each reply has a serial
 * number, in its calls' ids. `think(call)` resolves when the reply is to be sent.
 */
export async function startWitnesses(folder, think) {
  const outside = join(folder, "outside");
  const marks = join(outside, "marks");
  mkdirSync(outside);
  execFileSync("mkfifo", [marks]);
  // Opened for writing too, so that it stays open between commands.
  const pipe = new Socket({ fd: openSync(marks, constants.O_RDWR | constants.O_NONBLOCK), writable: false });
  const commands = [];
  createInterface(pipe).on("line", (mark) => commands.push(Number(mark)));

  const calls = [];
  let serials = 0;
  const model = await startScriptedModel(async (request) => {
    model.requests.length = 0;
    const { scene, run } = sceneIn(request);
    const part = request.role === "worker" ? (batchOf(request)?.[0] ?? packageOf(request)) : request.role;
    const history = JSON.stringify(request.messages.filter(({ role }) => role === "assistant"));
    const usage = { input: Math.ceil(JSON.stringify(request.body).length / 4), output: OUTPUT_TOKENS };
    const call = {
      serial: ++serials,
      run,
      role: request.role,
      // A lead that is out of budget is asked afresh, with one tool.
      agent: request.toolNames.length === 1 ? `${part}'s last word` : part,
      follows: repliesIn(history).at(-1),
      caller: request.headers.authorization.replace("Bearer key-of-", ""),
      from: Date.now(),
      tokens: usage.input + usage.output,
      usd: (usage.input * PRICE.input + usage.output * PRICE.output) / 1e6,
    };
    calls.push(call);
    await Promise.race([think(call), request.closed]);
    call.until = Date.now();
    const reply = replyTo({ ...request, scene, part, marks, serial: call.serial });
    return { usage, calls: reply.calls.map((each, place) => ({ ...each, id: `reply_${call.serial}_${place}` })) };
  });

  return {
    calls,
    commands,
    /** Requests that a real provider would have refused, and those that fit no scene. */
    complaints: () => [...model.rejections, ...model.errors.map(String)],
    env: {
      TUTTI_MODEL: MODEL,
      TUTTI_MODEL_URL: model.url,
      TUTTI_PRICES: JSON.stringify({ [MODEL]: PRICE }),
      TUTTI_SANDBOX_PATHS: outside,
    },
    async close() {
      pipe.destroy();
      await model.close();
    },
  };
}
