import type { CheckResult, Finding } from "@tutti/contract";
import type { ReactNode } from "react";
import { each, Section, Some } from "../../parts/section.tsx";
import { Badge, type Tone } from "../../parts/status.tsx";
import { Verbatim, withCode } from "../../text/verbatim.tsx";

const SEVERITIES: Record<Finding["severity"], Tone> = { blocker: "bad", major: "bad", minor: "warn", note: "quiet" };

const Outcome = ({ passed }: { passed: boolean | undefined }): ReactNode =>
  passed === undefined ? (
    <Badge>not run</Badge>
  ) : (
    <Badge tone={passed ? "good" : "bad"}>{passed ? "passed" : "failed"}</Badge>
  );

export function Checks({ checks }: { checks: CheckResult[] }): ReactNode {
  if (checks.length === 0) return null;
  return (
    <Section title="Checks" note="Run by the service, not by an agent">
      <table className="table card checks">
        <thead>
          <tr>
            <th>Command</th>
            <th>Before</th>
            <th>After</th>
          </tr>
        </thead>
        <tbody>
          {each(checks, ({ command, before, passed, required, output }) => (
            <tr>
              <td>
                <span className="mono">{command}</span> {!required && <Badge>not required</Badge>}
                {output && <Verbatim text={output.trimEnd()} />}
              </td>
              <td>
                <Outcome passed={before} />
              </td>
              <td>
                <Outcome passed={passed} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </Section>
  );
}

export function Findings({ findings = [] }: { findings: Finding[] | undefined }): ReactNode {
  if (findings.length === 0) return null;
  return (
    <Section title="Findings of the review">
      <Some items={findings} className="card findings">
        {({ severity, criterion, evidence, correction }) => (
          <>
            <Badge tone={SEVERITIES[severity]}>{severity}</Badge>
            <div>
              <h3>{withCode(criterion)}</h3>
              <p>{withCode(evidence)}</p>
              {correction && <p className="muted">To correct it: {withCode(correction)}</p>}
            </div>
          </>
        )}
      </Some>
    </Section>
  );
}
