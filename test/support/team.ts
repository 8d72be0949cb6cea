import { call } from "./scripted-model.ts";

export const workspace = {
  files: {
    "a.txt": "The limit is 41.\nIt is set once.\n",
    "b.txt": "Retries back off twice.\n",
    "src/c.ts": "export const c = 3;\n",
  },
};

export const explorer = (id, more = {}) => ({ id, role: "explorer", objective: `Objective <${id}>`, ...more });
export const plan = (packages, more = {}) => ({ goal: "Explain the files", packages, ...more });

export const read = (path = "a.txt") => call("read_file", { path });
export const report = (more = {}) => call("submit_report", { status: "complete", result: "Found it.", ...more });
export const answer = (more = {}) => call("submit_answer", { answer: "The answer.", ...more });
export const verdict = (more = {}) => call("submit_verdict", { verdict: "pass", ...more });
export const never = () => new Promise(() => {});

/** The id of the package that a worker's request is for. A brief puts its own objective before its inputs'. */
export const packageOf = (request) => /Objective <(.+?)>/.exec(request.text)?.[1];

/**
 * A script from what each agent does. A part is a function, or a list of replies by turn whose last one repeats. The
 * parts are `lead`, `verifier`, a package's id, and `worker` for the other packages. By default a worker reads and
 * reports, the lead answers and the verifier passes.
 */
export function team(parts = {}) {
  const defaults = { lead: [answer()], worker: [read(), report()], verifier: [verdict()] };
  return (request) => {
    const part =
      (request.role === "worker" && parts[packageOf(request)]) || parts[request.role] || defaults[request.role];
    const reply = Array.isArray(part) ? (part[request.turn - 1] ?? part.at(-1)) : part;
    return typeof reply === "function" ? reply(request) : reply;
  };
}

/** The requests of a role, or of a package. */
export const requestsOf = ({ model }, who) =>
  model.requests.filter((request) => request.role === who || (request.role === "worker" && packageOf(request) === who));

export const statuses = (run) => Object.fromEntries(run.packages.map(({ id, status }) => [id, status]));

/** A promise that the test resolves, to hold a reply back until then. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, before: (reply) => () => opened.then(() => reply) };
}
