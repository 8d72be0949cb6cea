export const mayOverlap = (first: Outline[], second: Outline[]): boolean =>
  first.some((a) =>
    second.some((b) => {
      const nested = a.parts.every((part, depth) => depth >= b.parts.length || part === b.parts[depth]);
      return nested && !((a.isGlob || b.isGlob) && a.ending && b.ending && a.ending !== b.ending);
    }),
  );
