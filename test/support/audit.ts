import { call } from "./scripted-model.ts";
import { answer, plan, report } from "./team.ts";

export const fileName = (number) => `src/f${String(number).padStart(4, "0")}.js`;

export const manyFiles = (count, more = {}) => ({
  files: {
    ...Object.fromEntries(Array.from({ length: count }, (_, n) => [fileName(n), `export const n = ${n};\n`])),
    ...more,
  },
});

export const audit = (more = {}) => ({
  id: "audit",
  role: "specialist",
  objective: "Look for eval",
  forEach: "src",
  ...more,
});

export const auditOf = (workspace, packageFields, more) => ({
  task: "Audit the files",
  workspace,
  plan: plan([audit(packageFields)]),
  ...more,
});

/** The files or items that a batch's brief lists. */
export const batchOf = ({ body }) =>
  /# Your (?:files|items)\n((?:- .*\n?)+)/
    .exec(body.messages[1].content)?.[1]
    .trim()
    .split("\n")
    .map((line) => line.slice(2));

export const readAll = (paths) => ({ calls: paths.flatMap((path) => call("read_file", { path }).calls) });

/** Each batch's worker reads all its files in one turn, then reports. */
export const diligent = (request) =>
  request.turn === 1 ? readAll(batchOf(request)) : report({ result: `Clean from ${batchOf(request)[0]}` });

export const auditors =
  (worker = diligent, lead = () => answer()) =>
  (request) =>
    request.role === "lead" ? lead(request) : worker(request);
