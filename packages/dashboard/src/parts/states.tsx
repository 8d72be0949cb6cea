import { ProblemError } from "@tutti/client";
import { CircleAlert, Inbox, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

export function Loading({ what }: { what: string }): ReactNode {
  return (
    <div className="loading" role="status">
      <span className="unseen">Loading {what}</span>
      <i />
      <i />
      <i />
    </div>
  );
}

type EmptyProps = { title: string; icon?: LucideIcon; children?: ReactNode };

export function Empty({ title, icon: Icon = Inbox, children }: EmptyProps): ReactNode {
  return (
    <div className="empty">
      <Icon />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

/** In the place of a view that could not be loaded. */
export function Failure({ error, retry }: { error: Error; retry(): void }): ReactNode {
  return (
    <Empty title="This could not be shown" icon={CircleAlert}>
      <p role="alert">{error.message}</p>
      <button type="button" className="button" onClick={() => retry()}>
        Try again
      </button>
    </Empty>
  );
}

/** Beside the form or the button whose action was refused. */
export function Problem({ error }: { error: Error | null | undefined }): ReactNode {
  if (!error) return null;
  const fields = error instanceof ProblemError ? error.errors : [];
  const lines = fields.map(({ field, message }) => `${field} ${message}`.trim());
  return (
    <p className="problem" role="alert">
      <CircleAlert />
      <span>{lines.join("\n") || error.message}</span>
    </p>
  );
}
