import type { Member } from "@tutti/client";
import { isPackage } from "../place.ts";

type Span = Member["spans"][number];
type Stretch = { member: Member; span: Span; to: number };

/**
 * The stretches of work that the run's length comes from. The rules start work in the same step that takes other work
 * in, so each stretch waited for whatever ended last before it: a dependency, or the holder of its seat.
 */
export function criticalPath(members: Iterable<Member>, now: number): Set<Span> {
  const all = [...members];
  // An orchestrator or a sweep only waits for its packages.
  const waiters = new Set(all.flatMap((member) => (isPackage(member) && member.parent) || []));
  const stretches = all
    .filter(({ key }) => !waiters.has(key))
    .flatMap((member) => member.spans.map((span): Stretch => ({ member, span, to: span.to ?? now })))
    .sort((a, b) => a.to - b.to || b.span.from - a.span.from);

  const path = new Set<Span>();
  for (let last = stretches.pop(); last; ) {
    const { member, span } = last;
    path.add(span);
    while ((stretches.at(-1)?.to ?? -1) > span.from) stretches.pop();
    const tied = stretches.slice(stretches.findLastIndex(({ to }) => to !== stretches.at(-1)?.to) + 1);
    last = tied.find((other) => member.dependsOn.includes(other.member.key)) ?? tied.at(-1);
    if (last) stretches.splice(stretches.lastIndexOf(last), 1);
  }
  return path;
}
