import { on } from "node:events";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { WebSocket } from "ws";
import { call } from "../support/scripted-model.ts";
import { startStack, TOKEN } from "../support/stack.ts";
import { answer, gate, read, report, requestsOf, team } from "../support/team.ts";
import { dataOf, explorers, firstThen, job, rawStream, solo, task, together, turnsOf } from "./scenes.ts";

const authorization = `Bearer ${TOKEN}`;

async function* overSocket(address, after, query = "") {
  const socket = new WebSocket(`${address.replace("http", "ws")}?after=${after}${query}`, {
    headers: { authorization },
  });
  socket.once("close", () => socket.emit("message"));
  try {
    for await (const [message] of on(socket, "message")) {
      if (!message) return;
      yield JSON.parse(message);
    }
  } finally {
    socket.terminate();
  }
}

async function* overEventStream(address, after) {
  const headers = { authorization, accept: "text/event-stream", "last-event-id": String(after) };
  const body = Readable.fromWeb((await fetch(address, { headers })).body);
  try {
    for await (const line of createInterface(body)) if (line.startsWith("data:")) yield JSON.parse(line.slice(5));
  } finally {
    body.destroy();
  }
}

async function takeUpTo(most, events) {
  const taken = [];
  for await (const event of events) if (taken.push(event) === most) break;
  return taken;
}

test.each([
  ["a websocket", overSocket],
  ["server-sent events", overEventStream],
])("B10 %s, dropped every 37 events and resumed on another conductor, give the stored log", async (_, follow) => {
  const reads = (turn) =>
    Array.from({ length: 40 }, (_, n) => call("read_file", { path: "a.txt", limit: turn * 40 + n }));
  const worker = ({ turn }) => (turn > 9 ? report() : { ...together(...reads(turn)), delayMs: 30 });
  const stack = await startStack(team({ worker }), { conductors: 2, workers: 2 });
  const run = await stack.submit(job(explorers(3)));
  const address = (visit) => `${stack.conductors[visit % 2].url}/v1/runs/${run.id}/events`;

  const joined = [];
  for (let visit = 0; joined.at(-1)?.type !== "run.finished"; visit++) {
    joined.push(...(await takeUpTo(37, follow(address(visit), joined.at(-1)?.seq ?? 0))));
  }
  expect(joined).toEqual(await stack.events(run));
  expect(joined.filter(({ type }) => type === "tool.finished")).toHaveLength(1080);
  expect(await takeUpTo(37, follow(address(0), joined.length - 2))).toEqual(joined.slice(-2));
  expect(await takeUpTo(37, follow(address(1), joined.length))).toEqual([]);
});

/** A reply that fails once a watcher has seen its start. `watch` gives the live text that stands at the end. */
function brokenOff(fail) {
  const [watching, shown] = [gate(), gate()];
  return {
    async broken(request) {
      await watching.before()();
      const stream = rawStream(request);
      stream.delta({ content: "Half a thou" });
      await shown.before()();
      await fail(stream, request.response);
    },
    async watch({ url }, run) {
      let text = "";
      for await (const { type, data } of overSocket(`${url}/v1/runs/${run.id}/events`, 0, "&deltas=true")) {
        watching.open();
        if (type !== "delta") continue;
        text = data.withdrawn ? "" : text + data.text;
        shown.open();
      }
      return text;
    },
  };
}

test.each([
  ["only comments follow", (stream, response) => stream.every(50, () => response.write(": ping\n\n"))],
  ["it closes with no finish reason", (_, response) => response.end()],
  ["an error comes in band", (stream) => stream.send({ choices: [], error: { code: 502 } })],
])("B25 a stream is retried, and its text withdrawn, when %s", async (_, fail) => {
  const { broken, watch } = brokenOff(fail);
  const stack = await startStack(firstThen(broken, { content: "Whole." }), { settings: { modelIdleSeconds: 1 } });
  const run = await stack.submit({ task });
  expect(await watch(stack, run)).toBe("Whole.");
  expect(await stack.get(run)).toMatchObject({ status: "completed", result: { answer: "Whole." } });
  expect(await dataOf(stack, run, "model.retrying")).toHaveLength(1);
  expect(requestsOf(stack, "lead")[1].messages).toEqual(requestsOf(stack, "lead")[0].messages);
});

test("B25 the text of a worker that died in the middle of a reply is withdrawn", async () => {
  const { broken, watch } = brokenOff(() => stack.workers[0].signal("SIGKILL").then(() => stack.add("worker")));
  const a = [firstThen(broken, { ...read(), content: "Whole." }), report()];
  const stack = await startStack(team({ a }), { processes: ["worker"] });
  expect(await watch(stack, await stack.submit(solo()))).toBe("Whole.");
});

test("B25 control: slow but steady reasoning is left alone", async () => {
  const lead = (request) => {
    const stream = rawStream(request);
    let thoughts = 0;
    stream.every(100, () => {
      if (++thoughts < 25) stream.delta({ reasoning_content: "hm " });
      if (thoughts !== 25) return;
      stream.delta({ content: "Done." });
      stream.finish("stop");
    });
  };
  const stack = await startStack(lead, { settings: { modelIdleSeconds: 1, modelTimeoutSeconds: 2 } });
  expect(await stack.run({ task })).toMatchObject({ status: "completed", usage: { modelCalls: 1 } });
});

test("B25 a stream that always breaks is retried only so often", async () => {
  const a = (request) => rawStream(request).send({ choices: [], error: { code: 502 } });
  const stack = await startStack(team({ a: [read(), a], lead: [answer()] }), { settings: { modelRetries: 2 } });
  expect(await stack.run(solo())).toMatchObject({
    status: "partial",
    packages: [{ status: "failed", reason: "model" }],
  });
  expect(turnsOf(stack, "a")).toEqual([1, 2, 2, 2]);
});
