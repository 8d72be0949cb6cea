import { Graph, layout } from "@dagrejs/dagre";
import { agentKey, type Member } from "@tutti/client";
import { isPackage } from "../place.ts";

export const NODE = { width: 204, height: 78 };
const GAP = { rank: 48, node: 18 };
/** Past this, the lead's and the sweeps' own arrows would make one column too tall to read. */
const MOST_IN_ONE_PICTURE = 40;

export type Arrow = { from: string; to: string; isDependency: boolean };
type Point = { x: number; y: number };
type Direction = "LR" | "TB";

/** What each package waits for, and in a small plan also the way from the lead to the checks and the review. */
export function arrowsOf(members: Member[]): Arrow[] {
  const arrows = members.flatMap(({ key, dependsOn }) =>
    dependsOn.map((from) => ({ from, to: key, isDependency: true })),
  );
  if (members.length > MOST_IN_ONE_PICTURE) return arrows;

  const lead = members.find(({ key }) => key === agentKey("lead"));
  const link = (from: string, to: string): number => arrows.push({ from, to, isDependency: false });
  for (const member of members) {
    const from = member.parent ?? (isPackage(member) ? lead?.key : undefined);
    if (from && member.dependsOn.length === 0) link(from, member.key);
  }
  const lastPackage = members.findLastIndex(isPackage);
  let ends = members.filter(
    (member) => (isPackage(member) || member.parent) && !arrows.some(({ from }) => from === member.key),
  );
  const closing = members.slice(lastPackage + 1).filter((member) => member !== lead && !member.parent);
  const checks = members.filter(({ key }) => key === agentKey("checks"));
  for (const stage of [checks, closing.filter(({ role }) => role === "verifier")]) {
    for (const { key } of stage) for (const end of ends) link(end.key, key);
    if (stage.length > 0) ends = stage;
  }
  return arrows;
}

/** Each connected part is laid out on its own, and the parts are set side by side in rows. */
export function positionsOf(keys: string[], arrows: Arrow[], direction: Direction): Map<string, Point> {
  const layOut = keys.length > MOST_IN_ONE_PICTURE ? inRanks : untangled;
  const parts = partsOf(keys, arrows).map((part) => layOut(part, direction));
  const area = parts.reduce((sum, { width, height }) => sum + (width + GAP.node) * (height + GAP.node), 0);
  const rowWidth = Math.max(Math.sqrt(area * 2), ...parts.map(({ width }) => width));
  const positions = new Map<string, Point>();
  const corner = { x: 0, y: 0 };
  let bottom = 0;
  for (const { points, width, height } of parts) {
    if (corner.x + width > rowWidth) Object.assign(corner, { x: 0, y: bottom + GAP.node });
    for (const [key, { x, y }] of points) positions.set(key, { x: corner.x + x, y: corner.y + y });
    corner.x += width + GAP.node;
    bottom = Math.max(bottom, corner.y + height);
  }
  return positions;
}

type Part = { keys: string[]; arrows: Arrow[] };
type Picture = { points: [string, Point][]; width: number; height: number };

function partsOf(keys: string[], arrows: Arrow[]): Part[] {
  const partOf = new Map(keys.map((key): [string, Part] => [key, { keys: [key], arrows: [] }]));
  for (const arrow of arrows) {
    const ends = [arrow.from, arrow.to].flatMap((key) => partOf.get(key) ?? []);
    const [small, large] = ends.sort((a, b) => a.keys.length - b.keys.length);
    if (!small || !large) continue;
    large.arrows.push(arrow);
    if (small === large) continue;
    for (const key of small.keys) partOf.set(key, large);
    large.keys.push(...small.keys);
    for (const each of small.arrows) large.arrows.push(each);
  }
  return [...new Set(partOf.values())];
}

function untangled({ keys, arrows }: Part, rankdir: Direction): Picture {
  const graph = new Graph().setGraph({ rankdir, ranksep: GAP.rank, nodesep: GAP.node });
  for (const key of keys) graph.setNode(key, { ...NODE });
  for (const { from, to } of arrows) graph.setEdge(from, to, {});
  layout(graph);
  const { width, height } = graph.graph();
  const cornerOf = ({ x, y }: Point): Point => ({ x: x - NODE.width / 2, y: y - NODE.height / 2 });
  return { points: keys.map((key) => [key, cornerOf(graph.node(key))]), width, height };
}

/**
 * For a large plan, where dagre is slow and leaves most of the picture empty. Each member goes in the rank after
 * its last input, as near to its inputs as the others allow.
 */
function inRanks({ keys, arrows }: Part, direction: Direction): Picture {
  const nodes = new Map(keys.map((key) => [key, { key, inputs: 0, placed: 0, pull: 0, next: [] as string[] }]));
  for (const { from, to } of arrows) {
    nodes.get(from)?.next.push(to);
    const node = nodes.get(to);
    if (node) node.inputs++;
  }
  const points: Picture["points"] = [];
  let rank = [...nodes.values()].filter(({ inputs }) => inputs === 0);
  for (let depth = 0; rank.length > 0; depth++) {
    const ready: typeof rank = [];
    for (const [place, { key, next }] of rank.entries()) {
      points.push([key, pointAt(depth, place, direction)]);
      for (const node of next.flatMap((each) => nodes.get(each) ?? [])) {
        node.pull += place / node.inputs;
        if (++node.placed === node.inputs) ready.push(node);
      }
    }
    rank = ready.sort((a, b) => a.pull - b.pull);
  }
  const far = (axis: keyof Point): number => Math.max(0, ...points.map(([, point]) => point[axis]));
  return { points, width: far("x") + NODE.width, height: far("y") + NODE.height };
}

const pointAt = (rank: number, place: number, direction: Direction): Point =>
  direction === "LR"
    ? { x: rank * (NODE.width + GAP.rank), y: place * (NODE.height + GAP.node) }
    : { x: place * (NODE.width + GAP.node), y: rank * (NODE.height + GAP.rank) };
