import type { Edit, PackageStatus } from "@tutti/contract";
import { escapedForXml } from "../../plans/quoting.ts";
import { isHandedOver } from "../../run/work/package.ts";
import type { Dossier, Item } from "./dossier.ts";
import { answerOrWhyNot, risksOf } from "./sections.ts";

/** XML has no way to write most control characters, or half of a surrogate pair. */
const escaped = (text: string): string =>
  escapedForXml(text.toWellFormed().replace(/[^\P{Cc}\t\n\r]|[\uFFFE\uFFFF]/gu, "\uFFFD"));

const attribute = (name: string, value: string): string =>
  ` ${name}="${escaped(value).replace(/["\t\n\r]/g, (character) => `&#${character.charCodeAt(0)};`)}"`;

/** `content` is text, or the lines of its children. */
function element(name: string, attributes: Record<string, string>, content: string | string[] = []): string[] {
  const start = `<${name}${Object.entries(attributes)
    .map(([name, value]) => attribute(name, value))
    .join("")}`;
  if (content.length === 0) return [`${start}/>`];
  if (typeof content === "string") return [`${start}>${escaped(content)}</${name}>`];
  return [`${start}>`, ...content.map((line) => `  ${line}`), `</${name}>`];
}

const dashed = (lines: string[]): string[] => lines.map((line) => `- ${escaped(line.replace(/\s+/g, " "))}`);
const statusOf = (status: PackageStatus): string => (status === "accepted" ? "success" : status);
const actionOf = ({ before, after }: Edit): string => (!before ? "created" : after ? "modified" : "deleted");

function itemElement({ spec, status, report, detail, edits }: Item): string[] {
  const artifacts = edits.flatMap((edit) => element("artifact", { path: edit.path, action: actionOf(edit) }));
  return element("item", { id: spec.id, sub_agent: spec.role, status: statusOf(status) }, [
    ...element("output_summary", {}, [report?.result, detail].filter(Boolean).join("\n")),
    ...element("artifacts", {}, artifacts),
  ]);
}

/** A file that several items changed is listed once for each. */
export function itemsReport({ run, items, changes }: Dossier): string {
  const merged = new Set(changes.flatMap(({ path, from }) => (from ? [path, from] : [path])));
  const combined = items
    .filter(isHandedOver)
    .flatMap(({ spec, edits }) =>
      edits
        .filter(({ path }) => merged.has(path))
        .flatMap(({ path }) => element("artifact", { path, source: `item-${spec.id}` })),
    );
  const lines = element("orchestration_result", {}, [
    ...element("summary", {}, answerOrWhyNot(run)),
    ...element("completed_items", {}, items.flatMap(itemElement)),
    ...element("combined_artifacts", {}, combined),
    ...element("warnings", {}, dashed(risksOf(run))),
    ...element("next_steps", {}, dashed(run.result?.next ?? [])),
  ]);
  return `${lines.join("\n")}\n`;
}
