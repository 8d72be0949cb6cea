import { busyMs, type Member, type Standing, type Team } from "@tutti/client";
import truncate from "cli-truncate";
import widthOf from "string-width";
import { bold, cyan, dim, green, red } from "yoctocolors";
import { printable } from "./output.ts";
import { counted, dollars, number, oneLine } from "./wording.ts";

type Screen = { columns: number; rows: number; now: number; startedAt: number };
type Row = { member: Member; depth: number };

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
export const FRAME_MS = 100;
const MARKS: Record<Exclude<Standing, "working">, string> = {
  pending: dim("·"),
  resting: dim("○"),
  accepted: green("✓"),
  stuck: red("✗"),
  cancelled: dim("–"),
};
/** When not all fit, these are kept first. */
const WORTH: Record<Standing, number> = { working: 0, stuck: 1, resting: 2, pending: 3, accepted: 4, cancelled: 5 };
const NAME_COLUMNS = 36;

const safe = (text: string): string => printable(oneLine(text, 500));
const tokens = (count: number): string =>
  count < 10_000 ? number(count) : count < 1e6 ? `${Math.round(count / 1000)}k` : `${(count / 1e6).toFixed(1)}M`;

function duration(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  return ms < 60_000
    ? `${(ms / 1000).toFixed(1)}s`
    : `${Math.floor(seconds / 60)}m${`${seconds % 60}`.padStart(2, "0")}s`;
}

/** The team as lines that fit the screen, since a line that has wrapped or scrolled away cannot be redrawn. */
export function drawTree(team: Team, { columns, rows, now, startedAt }: Screen): string[] {
  const { total } = team;
  const children = team.byParent();
  const under = (key: string | undefined, depth: number): Row[] =>
    (children.get(key) ?? []).flatMap((member) => [
      { member: withBatches(member, children.get(member.key)), depth },
      ...under(member.key, depth + 1).filter(
        (row) => member.batches === undefined || WORTH[row.member.standing] <= WORTH.stuck,
      ),
    ]);

  const all = under(undefined, 0);
  const room = Math.max(1, rows - 4);
  const kept = new Set(all.toSorted((a, b) => WORTH[a.member.standing] - WORTH[b.member.standing]).slice(0, room));
  const shown = all.filter((row) => kept.has(row));
  const names = shown.map((row, place) =>
    truncate(`${branchOf(shown, place)}${markOf(row.member, now)} ${nameOf(row.member)}`, NAME_COLUMNS),
  );
  const nameWidth = Math.max(0, ...names.map((name) => widthOf(name)));
  const lines = shown.map(({ member }, place) => {
    const name = names[place] ?? "";
    const figures = [
      (member.spans.length > 0 ? duration(busyMs(member, now)) : "").padStart(7),
      (member.calls > 0 ? `${tokens(member.tokens)} tok` : "").padStart(9),
      ...(total.usd === undefined ? [] : [(member.usd === undefined ? "" : dollars(member.usd)).padStart(8)]),
    ];
    return `${name}${" ".repeat(nameWidth - widthOf(name))} ${figures.join(" ")}  ${dim(safe(member.doing))}`;
  });

  const spent = [
    counted(total.calls, "call"),
    `${tokens(total.tokens)} tokens`,
    ...(total.usd === undefined ? [] : [dollars(total.usd)]),
  ];
  const head = `${bold(duration(Math.max(0, now - startedAt)))}${total.calls > 0 ? dim(` · ${spent.join(" · ")}`) : ""}`;
  const more = all.length > shown.length ? [dim(`   and ${number(all.length - shown.length)} more`)] : [];
  return [head, ...lines, ...more].map((line) => truncate(line, columns - 1));
}

/** A package with batches speaks for all of them. */
function withBatches(member: Member, parts: Member[] = []): Member {
  if (member.batches === undefined) return member;
  const sum = (field: "calls" | "tokens" | "usd"): number => parts.reduce((all, part) => all + (part[field] ?? 0), 0);
  const done = parts.filter(({ standing, role }) => standing === "accepted" && role !== "digest").length;
  return {
    ...member,
    calls: sum("calls"),
    tokens: sum("tokens"),
    usd: sum("usd") || undefined,
    doing: `${done} of ${member.batches} batches in`,
  };
}

const markOf = ({ standing }: Member, now: number): string =>
  standing === "working" ? cyan(SPINNER.charAt(Math.floor(now / FRAME_MS) % SPINNER.length)) : MARKS[standing];

const nameOf = ({ name, role, key }: Member): string =>
  key.startsWith("package:") ? `${safe(name)} ${dim(safe(role))}` : safe(name);

function branchOf(rows: Row[], place: number): string {
  const depth = rows[place]?.depth ?? 0;
  const goesOn = (level: number): boolean => rows.slice(place + 1).find((row) => row.depth <= level)?.depth === level;
  const trunks = Array.from({ length: depth }, (_, level) => (goesOn(level) ? "│  " : "   "));
  return dim(`${trunks.join("")}${goesOn(depth) ? "├─ " : "└─ "}`);
}
