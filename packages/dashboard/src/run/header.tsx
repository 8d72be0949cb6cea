import { isFinal, type Run } from "@tutti/contract";
import { Ban, CornerDownRight, Download, Eye, EyeOff } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { Link } from "wouter";
import { Problem } from "../parts/states.tsx";
import { StatusBadge } from "../parts/status.tsx";
import { useNow } from "../parts/use-now.ts";
import { writer } from "../session/conductor.ts";
import { useMay } from "../session/identity.ts";
import { dateTime, dollars, duration } from "../text/figures.ts";
import { downloadPatch, useAction } from "./actions.ts";
import { linkTo, type Place } from "./place.ts";
import { elapsedMs } from "./spend.tsx";

export function RunHeader({ place, run, isHidden }: { place: Place; run: Run; isHidden: boolean }): ReactNode {
  const { id, title, status, createdAt, from, result, usage } = run;
  const hasEnded = isFinal(status);
  const now = useNow(!hasEnded && 1000);
  const mayWrite = useMay("write");
  const download = useAction(place, () => downloadPatch(id));
  return (
    <header className="run-header">
      <div>
        <h1>{title}</h1>
        <p className="facts">
          <span role="status">
            <StatusBadge state={status} />
          </span>
          <span>{dateTime(createdAt)}</span>
          <span>{duration(elapsedMs(run, now))}</span>
          {usage.usd !== undefined && <span>{dollars(usage.usd)}</span>}
          <span className="mono wide-only">{id}</span>
          {title.endsWith("…") && !isHidden && (
            <Link href={linkTo(place, "agents", { agent: "lead", step: 0 })}>The whole task</Link>
          )}
          {from && <Link href={`/runs/${from}`}>Continues an earlier run</Link>}
        </p>
        <Problem error={download.error} />
      </div>
      <div className="actions">
        {result && result.changes.length > 0 && (
          <button type="button" className="button" onClick={() => download.mutate()}>
            <Download /> Download patch
          </button>
        )}
        {mayWrite && hasEnded && (
          <Link href={`/new?from=${id}`} className="button">
            <CornerDownRight /> Continue
          </Link>
        )}
        {mayWrite && !hasEnded && <CancelButton place={place} />}
      </div>
    </header>
  );
}

function CancelButton({ place }: { place: Place }): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const cancel = useAction(place, () => writer.cancel(place.id));
  return (
    <>
      <button type="button" className="button" onClick={() => dialog.current?.showModal()}>
        <Ban /> Cancel
      </button>
      <dialog ref={dialog} className="card" aria-label="Cancel this run?">
        <form method="dialog" className="form">
          <h2>Cancel this run?</h2>
          <p className="muted">Its agents stop at once. You can continue it later, with the work that was accepted.</p>
          <Problem error={cancel.error} />
          <div className="actions">
            <button type="submit" className="button">
              Let it run
            </button>
            <button type="button" className="button danger" disabled={cancel.isPending} onClick={() => cancel.mutate()}>
              Cancel the run
            </button>
          </div>
        </form>
      </dialog>
    </>
  );
}

/** For a run whose policy shows only its answer. */
export function HiddenRouting({ place: { id, view } }: { place: Place }): ReactNode {
  if (!useMay("routing")) return <span className="aside muted">Its policy hides how the work was routed</span>;
  return (
    <Link href={linkTo({ id, view: view ? undefined : "full" })} className="aside">
      {view ? <EyeOff /> : <Eye />}
      {view ? "Hide routing" : "Show routing"}
    </Link>
  );
}
