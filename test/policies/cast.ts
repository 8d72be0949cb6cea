import { readFileSync } from "node:fs";
import { write } from "../support/builders.ts";
import { outsideFile } from "../support/outside.ts";
import { call } from "../support/scripted-model.ts";
import { TOKEN } from "../support/stack.ts";
import { packageOf, report, team, verdict } from "../support/team.ts";

const PARTS = {
  architect: "You are the architect",
  planner: "You are the planner",
  skeptic: "You are the skeptic",
  correctness: "Your part is correctness",
  security: "Your part is security",
  performance: "Your part is performance",
};

/** Who asks: a part above, `lead`, `verifier`, `cleanup`, or a package's id. */
function partOf(request) {
  const [part] = Object.entries(PARTS).find(([, words]) => request.messages[0].content.includes(words)) ?? [];
  if (part || request.role !== "worker") return part ?? request.role;
  return request.text.includes("Tidy only what it touched") ? "cleanup" : (packageOf(request) ?? "worker");
}

/** As `team`, with the parts that `partOf` knows. */
export function cast(parts = {}) {
  return (request) => {
    const part = parts[partOf(request)];
    return team(part ? { [request.role]: part } : { worker: parts.worker })(request);
  };
}

/** One reply for each request, whichever agent in that part makes it. The last repeats. */
export function inTurn(...replies) {
  return (request) => {
    const reply = replies.length > 1 ? replies.shift() : replies[0];
    return typeof reply === "function" ? reply(request) : reply;
  };
}

export const askedOf = ({ model }, part) => model.requests.filter((request) => partOf(request) === part);
export const speakers = ({ model }) => model.requests.map(partOf);
export const dataOf = async (stack, run, type) => (await stack.events(run, type)).map(({ data }) => data);

export const submits = (plan) => call("submit_plan", plan);
export const builds = (path, content = "new\n") => [write(path, content), report()];
export const fails = (evidence, severity = "major") =>
  verdict({ verdict: "fail", findings: [{ severity, criterion: "Soundness", evidence }] });

export async function download({ url }, { id }, part) {
  const response = await fetch(`${url}/v1/runs/${id}/${part}`, { headers: { authorization: `Bearer ${TOKEN}` } });
  if (!response.ok) throw new Error(await response.text());
  return response.text();
}

/** A specification's text, where it lies beside the project. */
export function specification(name) {
  const file = outsideFile(`specs/${name}.txt`);
  return file && readFileSync(file, "utf8");
}
