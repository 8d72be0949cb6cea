import { expect } from "vitest";
import { call } from "../support/scripted-model.ts";
import { explorer, never, plan, requestsOf, workspace } from "../support/team.ts";

export const task = "What is the limit?";
export const reviewed = { verification: "V2" };

/** A request for these packages, over the usual files. */
export const job = (packages, more = {}) => ({ task, workspace, plan: plan(packages), ...more });
export const solo = (more) => job([explorer("a")], more);
export const explorers = (count) => Array.from({ length: count }, (_, place) => explorer(`p${place + 1}`));
/** Caps with room for `count` workers at once, and the reviewer. */
export const roomFor = (count) => ({ agents: count + 1, concurrency: count });

/** One reply that makes the calls of all of these. */
export const together = (...replies) => ({ calls: replies.flatMap(({ calls }) => calls) });
export const withId = (id, { calls }) => ({ calls: [{ ...calls[0], id }] });
/** A read that differs from turn to turn, so that it is no loop. */
export const freshRead = ({ turn }) => call("read_file", { path: "a.txt", limit: turn });

/** The search's time doubles with each letter: 25 take a second or so, and 60 run into its own limit. */
export const slowFiles = (letters) => ({ files: { ...workspace.files, "slow.txt": `${"a".repeat(letters)}!` } });
export const slowSearch = call("search", { pattern: "^(a+)+$", path: "slow.txt" });

/** Gives `first` the first time that it is asked, and `then` afterwards. */
export function firstThen(first, then) {
  let asked = 0;
  return (request) => {
    const reply = asked++ === 0 ? first : then;
    return typeof reply === "function" ? reply(request) : reply;
  };
}
export const hangsOnce = (reply) => firstThen(never, reply);

export const asked = (stack, who, count = 1) =>
  expect.poll(() => requestsOf(stack, who).length, { interval: 10 }).toBeGreaterThanOrEqual(count);
export const logged = (service, msg) => expect.poll(() => service.logs.map((line) => line.msg)).toContain(msg);
export const turnsOf = (stack, who) => requestsOf(stack, who).map(({ turn }) => turn);
export const resultsIn = ({ messages }) => messages.filter(({ role }) => role === "tool").map(({ content }) => content);
export const dataOf = async (stack, run, type) => (await stack.events(run, type)).map(({ data }) => data);

/** Takes the response over, to stream what no well-behaved server would. */
export function rawStream({ response }) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  const send = (data) => void response.write(`data: ${JSON.stringify(data)}\n\n`);
  const every = (ms, act) => {
    const timer = setInterval(act, ms);
    response.once("close", () => clearInterval(timer));
  };
  return {
    send,
    every,
    delta: (delta) => send({ choices: [{ index: 0, delta, finish_reason: null }] }),
    finish(reason) {
      send({ choices: [{ index: 0, delta: {}, finish_reason: reason }] });
      response.end("data: [DONE]\n\n");
    },
  };
}

export const tooManyRequests = (seconds, message = "Slow down") => ({
  status: 429,
  headers: { "retry-after": String(seconds) },
  body: { error: { message } },
});
