import type { Member } from "@tutti/client";
import type { Run } from "@tutti/contract";
import type { Story } from "./feed/story.ts";

/** A run, and how it is looked at. */
export type Place = { id: string; view: "full" | undefined };

export type Scene = { place: Place; run: Run; story: Story };

export function linkTo({ id, view }: Place, tab = "", query: Record<string, string | number> = {}): string {
  const search = new URLSearchParams(
    Object.entries({ ...query, ...(view && { view }) }).map(([name, value]) => [name, `${value}`]),
  );
  return `/runs/${encodeURIComponent(id)}${tab && `/${tab}`}${search.size > 0 ? `?${search}` : ""}`;
}

export const linkToMember = (place: Place, { key }: Pick<Member, "key">): string =>
  linkTo(place, "agents", { member: key });

export const isPackage = ({ key }: Member): boolean => key.startsWith("package:");
