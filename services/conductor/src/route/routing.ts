import type { Assessment, Routing } from "@tutti/contract";

/** A label that is left out is the mildest one, so delegation has to be argued for. */
export const withDefaultLabels = (assessment: Assessment = {}): Required<Assessment> => ({
  complexity: assessment.complexity ?? "single-step",
  risk: assessment.risk ?? "low",
  evidenceNeed: assessment.evidenceNeed ?? "current-context",
  decomposability: assessment.decomposability ?? "not-decomposable",
  dataSensitivity: assessment.dataSensitivity ?? "unknown",
});

/** How work with these labels is shared out, when `specialists` could take part. */
export function routingFor(
  assessment: Assessment | undefined,
  { recursiveAllowed, specialists }: { recursiveAllowed: boolean; specialists: number },
): Routing {
  const { complexity, risk, evidenceNeed, decomposability } = withDefaultLabels(assessment);
  const isSimple = complexity === "single-step" && risk === "low" && evidenceNeed === "current-context";
  if (isSimple || specialists === 0) return "direct";
  if (decomposability === "not-decomposable") return "single";
  if (recursiveAllowed && complexity === "open-ended") return "recursive";
  if (specialists === 1) return "single";
  return decomposability === "sequential" ? "sequential" : "parallel";
}
