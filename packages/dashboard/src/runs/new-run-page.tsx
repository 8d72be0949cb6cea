import { useMutation } from "@tanstack/react-query";
import { randomKey } from "@tutti/client";
import { BUILT_IN_PRESETS, type RunRequest, type Verification } from "@tutti/contract";
import { type ReactNode, useState } from "react";
import { Link, useLocation, useSearchParams } from "wouter";
import { submitOnControlEnter, withFields } from "../parts/forms.ts";
import { Problem } from "../parts/states.tsx";
import { writer } from "../session/conductor.ts";

const TIERS: [Verification | "", string][] = [
  ["", "By the task's risk"],
  ["V1", "V1: receipts and checks"],
  ["V2", "V2: independent review"],
  ["V3", "V3: adversarial review"],
];

/** What is left empty is left out, so that the policy's or the earlier run's own value holds. */
function requestOf(field: (name: string) => string, from: string | undefined): RunRequest {
  const given = (name: string): string | undefined => field(name) || undefined;
  const amount = (name: string, unit = 1): number | undefined => (field(name) ? Number(field(name)) * unit : undefined);
  const git = given("git");
  return {
    task: given("task"),
    from,
    workspace: git ? { git, ref: given("ref") } : undefined,
    setup: given("setup"),
    checks: given("checks")?.match(/\S.*/g) ?? undefined,
    policy: {
      preset: given("preset"),
      verification: given("verification") as Verification | undefined,
      approvePlan: given("approvePlan") ? true : undefined,
    },
    caps: { usd: amount("usd"), agents: amount("agents"), seconds: amount("minutes", 60) },
  };
}

/** Starts a run, or with `?from=` continues one. */
export function NewRunPage(): ReactNode {
  const [, navigate] = useLocation();
  const from = useSearchParams()[0].get("from") ?? undefined;
  // A request whose reply was lost may have started its run, so the same request is sent again with the same key.
  const [keys] = useState(() => new Map<string, string>());
  const start = useMutation({
    mutationFn(request: RunRequest) {
      const text = JSON.stringify(request);
      if (!keys.has(text)) keys.set(text, randomKey());
      return writer.submit(request, { idempotencyKey: keys.get(text) });
    },
    onSuccess: ({ id }) => navigate(`/runs/${id}`),
  });
  const heading = from ? "Continue a run" : "New run";
  return (
    <div className="page slim">
      <title>{`${heading} · Tutti`}</title>
      <h1>{heading}</h1>
      {from && (
        <p className="muted">
          It goes on from <Link href={`/runs/${encodeURIComponent(from)}`}>{from}</Link>, with its files and its
          accepted work.
        </p>
      )}
      <form className="card form" onSubmit={withFields((field) => start.mutate(requestOf(field, from)))}>
        <label>
          Task
          <textarea
            name="task"
            rows={5}
            required={!from}
            // biome-ignore lint/a11y/noAutofocus: the page is for this field.
            autoFocus
            placeholder={from ? "Leave this empty to take up what was left undone." : "What should the team do?"}
            onKeyDown={submitOnControlEnter}
          />
        </label>
        {!from && (
          <div className="fields">
            <Field label="Git repository" name="git" hint="https://example.com/project.git" isWide />
            <Field label="Branch or commit" name="ref" hint="The default branch" />
          </div>
        )}
        <div className="fields">
          <label className="double">
            Checks that must pass, one to a line
            <textarea name="checks" rows={1} className="mono" placeholder="npm test" />
          </label>
          <Field label="Setup command" name="setup" hint="npm ci" />
        </div>
        <div className="fields">
          <label>
            Policy
            <input name="preset" list="presets" placeholder={from ? "As before" : "The default"} autoComplete="off" />
            <datalist id="presets">
              {BUILT_IN_PRESETS.map((name) => (
                <option key={name} value={name} />
              ))}
            </datalist>
          </label>
          <label className="double">
            Verification
            <select name="verification">
              {TIERS.map(([tier, label]) => (
                <option key={tier} value={tier}>
                  {label}
                </option>
              ))}
            </select>
          </label>
        </div>
        <div className="fields">
          <Cap label="Most dollars" name="usd" step="any" />
          <Cap label="Most agents" name="agents" step="1" />
          <Cap label="Most minutes" name="minutes" step="any" />
        </div>
        <Problem error={start.error} />
        <div className="form-end">
          <label className="choice">
            <input type="checkbox" name="approvePlan" /> Ask me to approve the plan
          </label>
          <button type="submit" className="button primary" disabled={start.isPending}>
            {from ? "Continue the run" : "Start the run"}
          </button>
        </div>
      </form>
    </div>
  );
}

function Field({ label, name, hint, isWide }: { label: string; name: string; hint: string; isWide?: true }): ReactNode {
  return (
    <label className={isWide && "double"}>
      {label}
      <input name={name} className="mono" placeholder={hint} spellCheck={false} />
    </label>
  );
}

function Cap({ label, name, step }: { label: string; name: string; step: string }): ReactNode {
  return (
    <label>
      {label}
      <input name={name} type="number" min={0} step={step} placeholder="The policy's cap" />
    </label>
  );
}
