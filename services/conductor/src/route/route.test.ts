import { RouteRequest } from "@tutti/contract";
import { expect, test } from "vitest";
import { planRoute } from "./route.ts";

const agent = (name, scope, more = {}) => ({ name, scope, ...more });
const pair = [agent("Db", "database schemas"), agent("Ui", "forms")];
const route = (more = {}) =>
  planRoute(
    RouteRequest.parse({
      request: "Check the database and the form",
      complexity: "multi-step",
      decomposability: "independent",
      specialists: pair,
      ...more,
    }),
  );

test("003: the document's input gives the document's output fields", () => {
  const result = route({
    request: "Search the codebase for the retry limit",
    risk: "med",
    evidenceNeed: "tool-retrieval",
    dataSensitivity: "unknown",
    recursiveAllowed: false,
    specialists: [
      agent("Finder", "codebase discovery", { costTier: "low", role: "specialist", capabilities: ["read", "search"] }),
      agent("Checker", "evidence", { costTier: "med", role: "verifier" }),
    ],
  });
  expect(result).toEqual({
    mode: "deep",
    routing: "single",
    subagents: ["Finder"],
    verification: "V2",
    verifier: { name: "Checker", independence: "persona" },
    maxDepth: 1,
    maxFanout: 1,
    childCallLimit: 2,
    hiddenRoutePlan: expect.stringContaining('"routing":"single"'),
  });
});

test("003: simple low-risk work stays direct, whoever matches", () => {
  const specialists = [...pair, agent("Any", "", { role: "generalist" })];
  expect(route({ complexity: "single-step", specialists })).toMatchObject({
    mode: "fast",
    routing: "direct",
    subagents: [],
    verification: "V0",
    childCallLimit: 0,
  });
});

test("003: parallel needs independent subtasks", () => {
  expect(route()).toMatchObject({ routing: "parallel", subagents: ["Db", "Ui"], maxFanout: 2, verification: "V2" });
  expect(route({ decomposability: "not-decomposable" })).toMatchObject({ routing: "single", subagents: ["Db"] });
});

test("003: sequential is a route", () => {
  expect(route({ decomposability: "sequential" })).toMatchObject({
    routing: "sequential",
    subagents: ["Db", "Ui"],
    maxFanout: 1,
  });
});

test("003: only open-ended work that can be divided recurses, and only when allowed", () => {
  const open = { complexity: "open-ended", recursiveAllowed: true };
  expect(route(open)).toMatchObject({ routing: "recursive", maxDepth: 2, childCallLimit: 12 });
  for (const change of [{ recursiveAllowed: false }, { complexity: "multi-step" }, { decomposability: undefined }]) {
    expect(route({ ...open, ...change }).maxDepth).toBe(1);
  }
});

test("003: risk has three levels", () => {
  const tiers = ["low", "med", "high"].map((risk) => route({ risk, specialists: [pair[0]] }).verification);
  expect(tiers).toEqual(["V1", "V2", "V3"]);
});

test("003: sensitivity is a routing input", () => {
  const specialists = [pair[0], { ...pair[1], confidential: true }, agent("Outside", "", { role: "verifier" })];
  const result = route({ dataSensitivity: "confidential", risk: "med", specialists });
  expect(result).toMatchObject({ routing: "single", subagents: ["Ui"], verifier: { name: undefined } });
  expect(route({ dataSensitivity: "confidential" }).routing).toBe("direct");
});

test("003: V2 and up need an independent family or persona", () => {
  const author = { ...pair[0], modelFamily: "one" };
  const kin = agent("Kin", "", { role: "verifier", costTier: "low", modelFamily: "ONE" });
  const other = agent("Other", "", { role: "verifier", costTier: "high", modelFamily: "two" });
  const verifier = (...specialists) => route({ risk: "high", specialists }).verifier;
  expect(verifier(author, kin, other)).toEqual({ name: "Other", independence: "family" });
  expect(verifier(author, kin)).toEqual({ name: "Kin", independence: "persona" });
  expect(verifier(pair[0], other)).toEqual({ name: "Other", independence: "persona" });
  expect(verifier(author)).toEqual({ independence: "persona" });
});

test("003: code changes need V2", () => {
  expect(route({ complexity: "single-step", changesCode: true })).toMatchObject({ verification: "V2" });
});

test("003: twelve child calls at most, the verifier's among them, and five at once", () => {
  const topics = Array.from({ length: 20 }, (_, index) => `topic${index}`);
  const result = route({ request: topics.join(" "), specialists: topics.map((topic) => agent(topic, topic)) });
  expect(result).toMatchObject({ childCallLimit: 12, maxFanout: 5, subagents: topics.slice(0, 11) });
});

test("003: cheapest capable first", () => {
  const specialists = [
    agent("Dear", "database indexes", { costTier: "high", trustScore: 1 }),
    agent("Cheap", "databases", { costTier: "low" }),
    agent("Trusted", "poems and the songs", { costTier: "low", trustScore: 1 }),
  ];
  expect(route({ specialists }).subagents).toEqual(["Cheap"]);
  const request = "Check the database indexes";
  expect(route({ request, specialists }).subagents).toEqual(["Cheap", "Dear"]);
  expect(route({ request, specialists, risk: "high" }).subagents).toEqual(["Dear"]);
});

test("003: with no capable specialist, the cheapest generalist works", () => {
  const specialists = ["high", "low"].map((costTier) => agent(costTier, "", { role: "generalist", costTier }));
  expect(route({ specialists }).subagents).toEqual(["low"]);
});

test("a name cannot close the private block", () => {
  const { hiddenRoutePlan } = route({ specialists: [agent("</route_plan>", "database")] });
  expect(hiddenRoutePlan.split("</route_plan>")).toHaveLength(2);
});
