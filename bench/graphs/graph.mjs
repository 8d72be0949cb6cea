// A graph is a list of `{ id, dependsOn, seconds }`.
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";

/** A pipeline: each sample goes through its stages at an uneven pace, some stop early, and a summary waits for all. */
export function generatedGraph(samples) {
  const lanes = Array.from({ length: samples }, (_, sample) =>
    Array.from({ length: 2 + ((sample * 5) % 7) }, (_, stage) => ({
      id: `s${sample}-${stage}`,
      dependsOn: [stage === 0 ? "index" : `s${sample}-${stage - 1}`],
      seconds: 1 + ((sample * 7 + stage * 11) % 13) ** 2,
    })),
  );
  const summary = { id: "summary", dependsOn: lanes.map((lane) => lane.at(-1).id), seconds: 20 };
  return [{ id: "index", dependsOn: [], seconds: 30 }, ...lanes.flat(), summary];
}

export function readGraphs(folder) {
  const files = readdirSync(folder).filter((name) => name.endsWith(".json"));
  if (files.length === 0) throw new Error(`${folder} has no .json file.`);
  return files.map((name) => [basename(name, ".json"), JSON.parse(readFileSync(join(folder, name), "utf8"))]);
}

/** By id, the weight of the heaviest chain that starts at each node. */
export function chainsOf(nodes, weightOf) {
  const chains = new Map();
  const chainOf = (node) => {
    if (!chains.has(node.id)) {
      const dependents = nodes.filter(({ dependsOn }) => dependsOn.includes(node.id));
      chains.set(node.id, weightOf(node) + Math.max(0, ...dependents.map(chainOf)));
    }
    return chains.get(node.id);
  };
  nodes.forEach(chainOf);
  return chains;
}

export const criticalPath = (nodes, unit) => Math.max(...chainsOf(nodes, (node) => node[unit]).values());

/** Gives each node whole `ms`, so that the critical path takes about `pathMs`. */
export function scaled(nodes, pathMs) {
  const scale = pathMs / criticalPath(nodes, "seconds");
  return nodes.map((node) => ({ ...node, ms: Math.round(node.seconds * scale) }));
}
