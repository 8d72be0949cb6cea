type Group = { name: string; items: string[]; after: string[]; refuse(message: string): never };
type Item = { value: { id?: unknown; group?: unknown } };

/** Gives each item its group from `<execution_order>`, and sorts them by it. Groups that it leaves out come last. */
export function inGroupOrder<Listed extends Item>(items: Listed[], groups: Group[]): Listed[] {
  const byId = new Map(items.map(({ value }) => [value.id, value]));
  for (const { name, items: ids, refuse } of groups) {
    for (const id of ids) {
      const item = byId.get(id) ?? refuse(`puts "${id}" in group "${name}", but has no such item`);
      item.group ??= name;
      if (item.group !== name) refuse(`puts "${id}" in both group "${item.group}" and group "${name}"`);
    }
  }
  const used = items.map(({ value }) => value.group);
  const ranks = new Map([...new Set([...ordered(groups, new Set(used)), ...used])].map((name, rank) => [name, rank]));
  const rankOf = ({ value }: Item): number => ranks.get(value.group) ?? 0;
  return items.toSorted((a, b) => rankOf(a) - rankOf(b));
}

/** As listed, except that a group never comes before one that it is `after`. */
function ordered(groups: Group[], used: Set<unknown>): Set<string> {
  const byName = new Map<string, Group>();
  for (const group of groups) {
    if (byName.has(group.name)) group.refuse(`has two groups named "${group.name}"`);
    byName.set(group.name, group);
  }
  const entered = new Set<string>();
  const placed = new Set<string>();
  function place({ name, after, refuse }: Group): void {
    if (placed.has(name)) return;
    if (entered.has(name)) refuse(`has groups that wait for each other, among them "${name}"`);
    entered.add(name);
    for (const earlier of after) {
      const group = byName.get(earlier);
      if (group) place(group);
      else if (used.has(earlier)) placed.add(earlier);
      else refuse(`puts group "${name}" after "${earlier}", but has no such group`);
    }
    placed.add(name);
  }
  groups.forEach(place);
  return placed;
}
