import type { Route, RouteRequest, Verification } from "@tutti/contract";
import { needsReview, tierForRisk } from "../run/review/tier.ts";
import { routingFor, withDefaultLabels } from "./routing.ts";
import { capableOf, verifierFor } from "./specialists.ts";

const MOST = { depth: 2, fanout: 5, childCalls: 12 };

/** A pure function: the same request always gets the same route. */
export function planRoute(input: RouteRequest): Route {
  const { request, changesCode, recursiveAllowed = false, specialists = [] } = input;
  const labels = withDefaultLabels(input);
  const pool = specialists.filter(({ confidential }) => confidential || labels.dataSensitivity !== "confidential");
  const capable = capableOf(request, pool, labels.risk === "high");
  const routing = routingFor(labels, { recursiveAllowed, specialists: capable.length });
  // Several agents always need a verifier, whose call is one of the twelve.
  const chosen = capable.slice(0, routing === "direct" ? 0 : routing === "single" ? 1 : MOST.childCalls - 1);

  const isOpenEnded = labels.complexity === "open-ended";
  const needsEvidence = labels.evidenceNeed !== "current-context";
  const floor: Verification =
    changesCode || isOpenEnded || chosen.length > 1 ? "V2" : needsEvidence || chosen.length > 0 ? "V1" : "V0";
  const verification = floor > tierForRisk(labels.risk) ? floor : tierForRisk(labels.risk);
  const verifier = needsReview(verification) ? verifierFor(chosen, pool) : undefined;

  const isRecursive = routing === "recursive";
  const route = {
    mode: labels.risk === "high" || isOpenEnded || needsEvidence || chosen.length >= 3 ? "deep" : "fast",
    routing,
    subagents: chosen.map(({ name }) => name),
    verification,
    verifier,
    maxDepth: isRecursive ? MOST.depth : 1,
    maxFanout: isRecursive || routing === "parallel" ? Math.min(MOST.fanout, chosen.length) : 1,
    childCallLimit: isRecursive ? MOST.childCalls : chosen.length + (verifier ? 1 : 0),
  } as const;
  // No name can close the block.
  const facts = JSON.stringify({ ...labels, ...route }).replaceAll("<", "\\u003c");
  return { ...route, hiddenRoutePlan: `<route_plan private="true">\n${facts}\n</route_plan>` };
}
