import { useQuery } from "@tanstack/react-query";
import { type FileChange, isFinal } from "@tutti/contract";
import { FileDiff } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Empty, Failure, Loading } from "../../parts/states.tsx";
import { Badge } from "../../parts/status.tsx";
import { VirtualList } from "../../parts/virtual-list.tsx";
import { reader } from "../../session/conductor.ts";
import { counted, number } from "../../text/figures.ts";
import { revealed } from "../../text/verbatim.tsx";
import type { Scene } from "../place.ts";
import { type DiffRow, diffRows } from "./diff-rows.ts";

const LINE_HEIGHT = 22;
const FILE_HEIGHT = 30;
const LINE_CHARS = 2000;
const SIGNS = { added: "+", removed: "−", same: "" };

export function ChangesTab({ run: { id, status, result } }: Scene): ReactNode {
  if (result?.changes.length) return <Changes id={id} changes={result.changes} isPartial={status === "partial"} />;
  return (
    <Empty title={isFinal(status) ? "The run hands over no change" : "No change is final yet"} icon={FileDiff}>
      {!isFinal(status) && <p>The diff is shown once the run has ended.</p>}
    </Empty>
  );
}

function Changes({ id, changes, isPartial }: { id: string; changes: FileChange[]; isPartial: boolean }): ReactNode {
  const [chosen, setChosen] = useState<string>();
  const {
    data: rows,
    error,
    refetch,
  } = useQuery({
    queryKey: ["diff", id],
    queryFn: async ({ signal }) => diffRows(new TextDecoder().decode(await reader.patch(id, { signal })), changes),
    staleTime: Number.POSITIVE_INFINITY,
    structuralSharing: false,
  });
  if (error) return <Failure error={error} retry={refetch} />;
  if (!rows) return <Loading what="the diff" />;
  const sum = (field: "added" | "removed"): number => changes.reduce((all, change) => all + (change[field] ?? 0), 0);
  return (
    <>
      <div className="toolbar">
        <p>
          {counted(changes.length, "file")} changed <Counts added={sum("added")} removed={sum("removed")} />
        </p>
        <p className="muted">
          To apply it, type <code>{`tutti apply ${id}${isPartial ? " --partial" : ""}`}</code>
        </p>
      </div>
      <div className="card pane changes">
        <VirtualList label="Files" items={changes} rowHeight={FILE_HEIGHT} className="files">
          {(change) => (
            <button type="button" className="row" title={change.path} onClick={() => setChosen(change.path)}>
              <span className="clipped">{revealed(change.path)}</span>
              <Counts {...change} />
            </button>
          )}
        </VirtualList>
        <VirtualList
          label="Diff"
          items={rows}
          rowHeight={(row) => (row.kind === "file" ? 2 * LINE_HEIGHT : LINE_HEIGHT)}
          className="diff"
          align="start"
          reveal={rows.findIndex((row) => row.kind === "file" && row.change.path === chosen)}
        >
          {(row) => <Line row={row} />}
        </VirtualList>
      </div>
    </>
  );
}

function Counts({ added, removed = 0 }: Pick<FileChange, "added" | "removed">): ReactNode {
  if (added === undefined) return null;
  return (
    <span className="counts">
      <span className="toned good">+{number(added)}</span> <span className="toned bad">−{number(removed)}</span>
    </span>
  );
}

function Line({ row }: { row: DiffRow }): ReactNode {
  if (row.kind === "hunk") return <div className="line hunk">{row.text}</div>;
  if (row.kind === "file") {
    const { path, from, status, test } = row.change;
    return (
      <h2 className="line file">
        {revealed(from ? `${from} → ${path}` : path)}
        {status !== "modified" && <Badge>{status}</Badge>}
        {test && <Badge tone="warn">judges the work</Badge>}
      </h2>
    );
  }
  const { kind, text, before, after } = row;
  const rest = text.length - LINE_CHARS;
  return (
    <div className={`line ${kind}`}>
      <span>{before}</span>
      <span>{after}</span>
      <span>{SIGNS[kind]}</span>
      <code>
        {revealed(text.slice(0, LINE_CHARS))}
        {rest > 0 && <Badge tone="warn">and {number(rest)} more characters, in the patch</Badge>}
      </code>
    </div>
  );
}
