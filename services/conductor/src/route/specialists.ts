import { CostTier, type Route, type Specialist } from "@tutti/contract";

/** Words that say nothing of a subject. */
const FILLER = new Set(
  `about after all also and any are been before but can could does each for from had has have how into its may more must
  not only other our out over please should some than that the their them then there these they this those use was were
  what when where which who why will with would you your`.split(/\s+/),
);

/** Without their endings, so that "tests" meets "testing". A name such as `CodeResearcher` is two words. */
function subjectsOf(text: string): Set<string> {
  const spaced = text.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, " ").toLowerCase();
  const words = (spaced.match(/[\p{L}\p{N}]{3,}/gu) ?? []).filter((word) => !FILLER.has(word));
  return new Set(words.map((word) => word.replace(/(?<=.{3})(ing|ers?|ed|es|(?<!s)s|e)$/, "")));
}

const costOf = ({ costTier = "med" }: Specialist): number => CostTier.options.indexOf(costTier);

const cheapestFirst = (a: Specialist, b: Specialist): number =>
  costOf(a) - costOf(b) || (b.trustScore ?? 0) - (a.trustScore ?? 0);

/**
 * Those who share a subject with the request, cheapest first, or best fit first when `escalated`. Each must bring a
 * subject that those before it lack. With no such specialist, the cheapest generalist.
 */
export function capableOf(request: string, pool: Specialist[], escalated: boolean): Specialist[] {
  const uncovered = subjectsOf(request);
  const workers = pool.filter(({ role }) => role !== "verifier").sort(cheapestFirst);
  const candidates = workers.map((agent) => {
    const known = subjectsOf([agent.name, agent.scope, ...(agent.capabilities ?? [])].join(" "));
    return { agent, subjects: [...known].filter((subject) => uncovered.has(subject)) };
  });
  candidates.sort(
    (a, b) => (escalated ? 0 : costOf(a.agent) - costOf(b.agent)) || b.subjects.length - a.subjects.length,
  );

  const chosen: Specialist[] = [];
  for (const { agent, subjects } of candidates) {
    if (subjects.some((subject) => uncovered.has(subject))) chosen.push(agent);
    for (const subject of subjects) uncovered.delete(subject);
  }
  return chosen.length > 0 ? chosen : workers.filter(({ role }) => role === "generalist").slice(0, 1);
}

/** The cheapest verifier that is known to be of another family than every author, else the cheapest. */
export function verifierFor(authors: Specialist[], pool: Specialist[]): NonNullable<Route["verifier"]> {
  const familyOf = ({ modelFamily }: Specialist): string | undefined => modelFamily?.toLowerCase();
  const families = authors.map(familyOf);
  const verifiers = pool.filter(({ role }) => role === "verifier").sort(cheapestFirst);
  const areKnown = families.length > 0 && !families.includes(undefined);
  const outsider = areKnown && verifiers.find((agent) => agent.modelFamily && !families.includes(familyOf(agent)));
  return outsider
    ? { name: outsider.name, independence: "family" }
    : { name: verifiers[0]?.name, independence: "persona" };
}
