// No engine and no store: what HTTP and 12 model calls cost by themselves. It shows how fast the machine is.
import { exploreInSteps, reviewInSteps } from "./team.mjs";

const step = (work) => work();

export const start = (team) => (input) =>
  reviewInSteps(team, input, step, (packages) => Promise.all(packages.map((pkg) => exploreInSteps(team, pkg, step))));
