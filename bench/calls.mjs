// The benchmark as a caller. It uses node:http, since `fetch` would take more of the cores that it shares.
import { Agent, request } from "node:http";
import { json } from "node:stream/consumers";
import { TOKEN } from "./stack.mjs";
import { runRequest, words } from "./workload.mjs";

export const STANDARD_CALLS = 12;
export const AUTHORIZATION = { authorization: `Bearer ${TOKEN}` };

const ANSWER = words(800, 6).trim();
const agent = new Agent({ keepAlive: true, timeout: 30_000 });
let submitted = 0;

/** A POST if there is a body. */
export async function call({ url }, path, body) {
  const options = body
    ? { method: "POST", headers: { ...AUTHORIZATION, "content-type": "application/json" } }
    : { headers: AUTHORIZATION };
  const response = await new Promise((resolve, reject) => {
    request(url + path, { ...options, agent }, resolve)
      .on("error", reject)
      .end(JSON.stringify(body));
  });
  const answer = await json(response);
  if (response.statusCode >= 400) throw new Error(`${path} gave ${response.statusCode}: ${JSON.stringify(answer)}`);
  return answer;
}

export const wentWrong = (run) =>
  new Error(`A run went wrong: ${JSON.stringify({ ...run, packages: undefined }).slice(0, 2000)}`);

/** A peer reports no usage, so there only the model counts the calls. */
export const isStandard = ({ status, result, usage }) =>
  status === "completed" &&
  result.answer.trim() === ANSWER &&
  result.verdict === "pass" &&
  (!usage || usage.modelCalls === STANDARD_CALLS);

export const submitStandardRun = (stack, query = "") => call(stack, `/v1/runs${query}`, runRequest(++submitted));

export async function finishStandardRun(stack) {
  const run = await submitStandardRun(stack, "?wait=120");
  if (!isStandard(run)) throw wentWrong(run);
}

/** Does `work` in each lane, again and again, while `goesOn` says so of the number begun. Gives the results. */
export async function inLanes(lanes, goesOn, work) {
  const results = [];
  let begun = 0;
  const lane = async () => {
    while (goesOn(begun)) results.push(await work(begun++));
  };
  await Promise.all(Array.from({ length: lanes }, lane));
  return results;
}
