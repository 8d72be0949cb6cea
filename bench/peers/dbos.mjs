// A step for each model call, and a child workflow for each explorer. No queue, since its polling only adds latency.
import { DBOS } from "@dbos-inc/dbos-sdk";
import { exploreInSteps, reviewInSteps } from "./team.mjs";

const step = (work) => DBOS.runStep(work, { name: "turn" });

export async function start(team, systemDatabaseUrl) {
  const explore = DBOS.registerWorkflow((pkg) => exploreInSteps(team, pkg, step), { name: "explore" });
  // DBOS numbers a workflow's operations as they begin, so they must begin in a fixed order.
  async function exploreAll(packages) {
    const children = [];
    for (const pkg of packages) children.push(await DBOS.startWorkflow(explore)(pkg));
    const reports = [];
    for (const child of children) reports.push(await child.getResult());
    return reports;
  }
  const review = DBOS.registerWorkflow((input) => reviewInSteps(team, input, step, exploreAll), { name: "review" });
  DBOS.setConfig({ name: "bench", systemDatabaseUrl, runAdminServer: false, enableOTLP: false, logLevel: "error" });
  await DBOS.launch();
  return review;
}
