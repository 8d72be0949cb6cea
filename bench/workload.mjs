// The standard run: a plan, three explorers that each read twice and report, an answer and a verdict.

/** Word-like text that is the same for the same seed, and does not compress to nothing. */
export function words(length, seed) {
  let state = seed + 1;
  const next = (bound) => {
    state = (state * 16_807) % 2_147_483_647;
    return state % bound;
  };
  let text = "";
  while (text.length < length) {
    text += Array.from({ length: 2 + next(7) }, () => "eeettaaooinshrdlu"[next(17)]).join("");
    text += next(10) === 0 ? "\n" : " ";
  }
  return text.slice(0, length);
}

const FILES = [words(2048, 1), words(2048, 2)];
const evidence = FILES.map((text, place) => ({
  claim: "The module has a defect",
  source: `f${place}.txt:2`,
  quote: text.split("\n")[0],
}));

/** Each run has a workspace of its own, so that no cache helps. */
export const runRequest = (unique) => ({
  task: "Review the three modules of this repository and write one combined report of the defects found.",
  workspace: { files: Object.fromEntries(FILES.map((text, place) => [`f${place}.txt`, `run ${unique}\n${text}`])) },
});

const plan = {
  goal: "One report of the defects",
  assessment: { risk: "med" },
  packages: [1, 2, 3].map((n) => ({
    id: `p${n}`,
    role: "explorer",
    objective: `Review module ${n}. ${words(150, n)}`,
  })),
};
const answer = { answer: words(800, 6), citations: evidence };
const report = { status: "complete", result: words(500, 4), evidence };
const verdict = { verdict: "pass", uncertainty: words(100, 5) };

// The one-builder run: a plan, an edit, a command, a report and an answer.

export const BUILDER_TASK = "Rename the first value.";
const builderPlan = { goal: "Rename it", packages: [{ id: "rename", role: "builder", objective: "Rename it" }] };
const builderCalls = [
  ["edit_file", { path: "src/part0/unit0/file0.js", old: "value0 =", new: "first =" }],
  ["run_command", { command: "true" }],
  ["submit_report", { status: "complete", result: "Renamed." }],
];

// The audit: each batch reads its files in one turn and reports, and the lead answers.

export const auditRequest = (files, unique) => ({
  task: "Audit every file.",
  workspace: {
    files: Object.fromEntries(
      Array.from({ length: files }, (_, n) => [
        `src/part${n % 20}/file${n}.js`,
        `// ${unique}\n${words(1000 + ((n * 37) % 3000), n)}`,
      ]),
    ),
  },
  plan: {
    goal: "Audit",
    packages: [{ id: "audit", role: "specialist", forEach: "src", objective: "Report each defect." }],
  },
  caps: { modelCalls: 10_000, tokens: 1e9 },
});

// The wide run: 500 packages in chains of five, each of which reads every file. That makes some 20,000 events.

const WIDE_TASK = "Survey every part.";
const WIDE_FILES = Array.from({ length: 36 }, (_, n) => [`f${n}.txt`, words(120, n)]);
const wideEvidence = WIDE_FILES.slice(0, 5).map(([source, quote]) => ({ claim: "It has a defect", source, quote }));

export const wideRequest = {
  task: WIDE_TASK,
  workspace: { files: Object.fromEntries(WIDE_FILES) },
  plan: {
    goal: "Survey",
    packages: Array.from({ length: 500 }, (_, n) => ({
      id: `part-${n}`,
      role: "specialist",
      objective: `Survey part ${n}.`,
      dependsOn: n % 5 ? [`part-${n - 1}`] : [],
    })),
  },
  caps: { agents: 600, fanout: 600, concurrency: 16, modelCalls: 10_000, tokens: 1e9 },
};

function nextWideCalls({ tools, messages }) {
  if (tools.some((tool) => tool.function.name === "submit_answer"))
    return [["submit_answer", { answer: words(800, 6), citations: wideEvidence }]];
  return messages.length === 2
    ? WIDE_FILES.map(([path]) => ["read_file", { path }])
    : [["submit_report", { status: "complete", result: words(100, 4) }]];
}

/** The tool calls that the model makes next, each as its name and arguments. */
export function nextCalls(request) {
  const { tools, messages } = request;
  const brief = messages[1].content;
  if (brief.includes(WIDE_TASK)) return nextWideCalls(request);
  if (!brief.includes("Audit every file.")) return [nextCall(request)];
  if (tools.some((tool) => tool.function.name === "submit_answer"))
    return [["submit_answer", { answer: words(800, 6) }]];
  const paths = messages.length === 2 && brief.match(/(?<=^- )src\/.*/gm);
  return paths
    ? paths.map((path) => ["read_file", { path }])
    : [["submit_report", { status: "complete", result: words(1000, 4) }]];
}

function nextCall({ tools, messages }) {
  const offers = (name) => tools.some((tool) => tool.function.name === name);
  const results = messages.filter(({ role }) => role === "tool").length;
  if (offers("edit_file")) return builderCalls[results];
  if (messages[1].content.includes(BUILDER_TASK))
    return results === 0 ? ["submit_plan", builderPlan] : ["submit_answer", { answer: "Renamed." }];
  if (offers("submit_verdict")) return ["submit_verdict", verdict];
  if (offers("submit_answer")) return results === 0 ? ["submit_plan", plan] : ["submit_answer", answer];
  return results < 2 ? ["read_file", { path: `f${results}.txt` }] : ["submit_report", report];
}
