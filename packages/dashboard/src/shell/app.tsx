import type { ReactNode } from "react";
import { Link, Route, Switch, useLocation } from "wouter";
import { FleetPage } from "../fleet/fleet-page.tsx";
import { Boundary } from "../parts/boundary.tsx";
import { Empty, Failure, Loading } from "../parts/states.tsx";
import { RunPage } from "../run/run-page.tsx";
import { NewRunPage } from "../runs/new-run-page.tsx";
import { RunsPage } from "../runs/runs-page.tsx";
import { isReachable } from "../session/conductor.ts";
import { useIdentity } from "../session/identity.ts";
import { SignIn } from "../session/sign-in.tsx";
import { useSignal } from "../session/signal.ts";
import { TopBar } from "./top-bar.tsx";

export function App(): ReactNode {
  const { data: identity, error, refetch } = useIdentity();
  const [path] = useLocation();
  const isOnline = useSignal(isReachable);
  return (
    <>
      <div role="status" className="outage">
        {!isOnline && <p>Reconnecting to the conductor. What you see may be out of date.</p>}
      </div>
      {identity === null ? (
        <SignIn />
      ) : (
        <>
          <TopBar identity={identity} />
          <main id="main" tabIndex={-1}>
            <Boundary resetBy={path}>
              {identity ? <Pages /> : error ? <Failure error={error} retry={refetch} /> : <Loading what="Tutti" />}
            </Boundary>
          </main>
        </>
      )}
    </>
  );
}

function Pages(): ReactNode {
  return (
    <Switch>
      <Route path="/" component={RunsPage} />
      <Route path="/new" component={NewRunPage} />
      <Route path="/fleet" component={FleetPage} />
      <Route path="/runs/:id/:tab?">{({ id, tab }) => <RunPage key={id} id={id} tab={tab} />}</Route>
      <Empty title="There is no such page">
        <Link href="/">See all runs</Link>
      </Empty>
    </Switch>
  );
}
