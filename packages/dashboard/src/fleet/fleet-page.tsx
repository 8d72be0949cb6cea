import { useQuery } from "@tanstack/react-query";
import type { FleetProcess, FleetStatus } from "@tutti/contract";
import type { ReactNode } from "react";
import { Meter } from "../parts/meter.tsx";
import { Section } from "../parts/section.tsx";
import { Failure, Loading } from "../parts/states.tsx";
import { Badge } from "../parts/status.tsx";
import { Tile } from "../parts/tile.tsx";
import { reader } from "../session/conductor.ts";
import { ago, compact, dateTime, dollars, number } from "../text/figures.ts";

const REFRESH_MS = 2000;

export function FleetPage(): ReactNode {
  const { data, error, refetch } = useQuery({
    queryKey: ["fleet"],
    queryFn: ({ signal }) => reader.fleet({ signal }),
    refetchInterval: REFRESH_MS,
  });
  return (
    <div className="page">
      <title>Fleet · Tutti</title>
      <h1>Fleet</h1>
      {error ? <Failure error={error} retry={refetch} /> : data ? <Fleet {...data} /> : <Loading what="the fleet" />}
    </div>
  );
}

const sum = (amounts: number[]): number => amounts.reduce((total, amount) => total + amount, 0);

function Fleet({ processes, queues, liveRuns, spend }: FleetStatus): ReactNode {
  const waiting = sum(queues.map((queue) => queue.waiting));
  const places = (kind: "taken" | "total"): string => number(sum(processes.map((process) => process.places[kind])));
  return (
    <>
      <div className="tiles card">
        <Tile label="Live runs" figure={number(liveRuns)} note="of all tenants" />
        <Tile label="Processes" figure={number(processes.length)} note="that report in" />
        <Tile label="Jobs at work" figure={places("taken")} note={`of ${places("total")} places`} />
        <Tile label="Jobs waiting" figure={number(waiting)} note="in all queues" />
      </div>
      <div className="columns">
        <div className="stack">
          <Section title="Roles and queues">
            <Queues queues={queues} processes={processes} />
          </Section>
          <Section title="Processes">
            <Processes processes={processes} />
          </Section>
        </div>
        <Section title="Spend today">
          {spend.map(({ tenant, usd, tokens, cap, resetsAt }) => (
            <div key={tenant} className="card padded meters">
              <h3>{tenant}</h3>
              <Meter label="Dollars" used={usd} cap={cap?.usd} show={dollars} />
              <Meter label="Tokens" used={tokens} cap={cap?.tokens} show={compact} />
              <p className="muted small">Starts again {dateTime(resetsAt)}</p>
            </div>
          ))}
          {spend.length === 0 && <p className="muted">Nothing has been spent today.</p>}
        </Section>
      </div>
    </>
  );
}

function Queues({ queues, processes }: Pick<FleetStatus, "queues" | "processes">): ReactNode {
  return (
    <table className="table card">
      <thead>
        <tr>
          <th>Role</th>
          <th className="figure">Workers</th>
          <th className="figure">Active</th>
          <th className="figure">Waiting</th>
          <th className="figure">Delayed</th>
        </tr>
      </thead>
      <tbody>
        {queues.map(({ queue, active, waiting, delayed }) => {
          const workers = processes.filter(({ roles, state }) => state === "ready" && roles.includes(queue)).length;
          return (
            <tr key={queue}>
              <th scope="row">{queue}</th>
              <td className="figure">{workers || <Badge tone={waiting > 0 ? "bad" : "warn"}>None</Badge>}</td>
              <Depth jobs={active} />
              <Depth jobs={waiting} />
              <Depth jobs={delayed} />
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

const Depth = ({ jobs }: { jobs: number }): ReactNode => (
  <td className={jobs > 0 ? "figure strong" : "figure muted"}>{number(jobs)}</td>
);

function Processes({ processes }: { processes: FleetProcess[] }): ReactNode {
  return (
    <table className="table card">
      <thead>
        <tr>
          <th>Service</th>
          <th>State</th>
          <th className="wide-only">Serves</th>
          <th className="figure">Places</th>
          <th className="figure wide-only">Started</th>
        </tr>
      </thead>
      <tbody>
        {processes.map(({ id, service, version, state, roles, places, startedAt, machine }) => (
          <tr key={id}>
            <th scope="row">
              {service}
              <div className="muted small">
                {version}
                {machine && ` · ${machine.host} · process ${machine.pid}`}
              </div>
            </th>
            <td>
              <Badge tone={state === "ready" ? "good" : "warn"}>{state}</Badge>
            </td>
            <td className="muted wide-only">{roles.join(", ")}</td>
            <td className="figure">
              {places.taken} of {places.total}
            </td>
            <td className="figure muted wide-only">{ago(startedAt, Date.now())}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
