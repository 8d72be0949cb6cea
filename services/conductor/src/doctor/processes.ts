import type { Diagnosis, Equipment, FleetProcess, FleetStatus } from "@tutti/contract";
import { SERVICE_ROLES, WORKER_ROLES } from "@tutti/shared";
import { about } from "./diagnosis.ts";

const fleet = about("fleet");
const sandbox = about("sandbox");
const git = about("git");

/** Whether each role is served, and how the processes are equipped, as far as the caller was shown that. */
export function examineProcesses({ processes, queues }: Pick<FleetStatus, "processes" | "queues">): Diagnosis[] {
  const ready = processes.filter(({ state }) => state === "ready");
  const serving = (role: string): FleetProcess[] => ready.filter(({ roles }) => roles.includes(role));
  const waitingFor = (role: string): number => queues.find(({ queue }) => queue === role)?.waiting ?? 0;
  const roles = ["lead", ...SERVICE_ROLES];

  const unserved = groupBy(
    roles.filter((role) => serving(role).length === 0),
    commandFor,
  ).map(([command, missing]) => {
    const waiting = missing.reduce((sum, role) => sum + waitingFor(role), 0);
    return fleet.fault(
      `No live process serves ${missing.join(", ")}.${waiting > 0 ? ` Jobs waiting: ${waiting}.` : ""}`,
      `Start \`tutti ${command}\` with the fleet's TUTTI_REDIS_URL, TUTTI_REDIS_PREFIX and TUTTI_STACK.`,
    );
  });
  const served = roles.filter((role) => serving(role).length > 0);
  const crowded = served
    .filter((role) => waitingFor(role) > 0 && serving(role).every(({ places }) => places.taken >= places.total))
    .map((role) =>
      fleet.warning(
        `Every place for ${role} is taken. Jobs waiting: ${waitingFor(role)}.`,
        `Start another \`tutti ${commandFor(role)}\`, or raise TUTTI_CONCURRENCY.`,
      ),
    );
  const counts = served.map((role) => `${role} ${serving(role).length}`).join(", ");
  return [
    ...(counts ? [fleet.ok(`Live processes: ${counts}.`)] : []),
    ...unserved,
    ...crowded,
    ...examineAgreement(ready),
    ...examineMachines(ready),
  ];
}

const commandFor = (role: string): string =>
  role === "lead" ? "conductor" : WORKER_ROLES.some((own) => own === role) ? "worker" : "verifier";

const nameOf = ({ service, machine }: FleetProcess): string => (machine ? `${service} on ${machine.host}` : service);

function examineAgreement(processes: FleetProcess[]): Diagnosis[] {
  const camps = (view: (process: FleetProcess) => string | undefined): string[] =>
    groupBy(processes, (process) => view(process) ?? "").map(([, camp]) => [...new Set(camp.map(nameOf))].join(", "));
  const versions = [...new Set(processes.map(({ version }) => version))];
  const disputed = Object.keys(processes[0]?.machine?.limits ?? {}).flatMap((variable) => {
    const sides = camps(({ machine }) => machine?.limits[variable]);
    const message = `${variable} differs between processes, so its limits may not hold: ${sides.join(" against ")}.`;
    return sides.length > 1
      ? fleet.fault(message, "Give every process the same value, and restart those that change.")
      : [];
  });
  const mixed = fleet.warning(`Versions ${versions.join(" and ")} are running.`, "Finish the upgrade.");
  return versions.length > 1 ? [mixed, ...disputed] : disputed;
}

/** What many processes have in common is said once. */
function examineMachines(processes: FleetProcess[]): Diagnosis[] {
  const found = processes.flatMap((process) => {
    const { machine } = process;
    if (!machine) return [];
    const { equipment, modelFaults } = machine;
    const silent = sandbox.warning("It did not finish its trial in time.", "Run this again.");
    const keyless = process.service === "conductor" ? [] : modelFaults.map((fault) => fleet.fault(fault));
    return [...keyless, ...(equipment ? examineEquipment(equipment) : [silent])].map((diagnosis) => ({
      diagnosis,
      where: nameOf(process),
    }));
  });
  return groupBy(found, ({ diagnosis }) => JSON.stringify(diagnosis))
    .map(([, alike]) => {
      const { diagnosis } = alike[0];
      return { ...diagnosis, where: [...new Set(alike.map(({ where }) => where))] };
    })
    .sort((a, b) => a.subject.localeCompare(b.subject));
}

export function examineEquipment(equipment: Equipment): Diagnosis[] {
  const own = "fault" in equipment.git ? git.fault(equipment.git.fault) : git.ok(`Version ${equipment.git.version}.`);
  if (!equipment.sandbox) return [own];
  if ("fault" in equipment.sandbox) return [own, sandbox.fault(`No command can run. ${equipment.sandbox.fault}`)];
  const { kind, shortcomings } = equipment.sandbox;
  // What container mode can lack is the very thing that keeps a command from keys and from the network.
  const lack = kind === "container" ? sandbox.fault : sandbox.warning;
  const fixFor = (what: string): string =>
    kind === "container"
      ? "Run the service as docker-compose.yml does. See docs/sandbox.md."
      : `${/runs as root/.test(what) ? "Run it as an ordinary user. " : ""}See docs/sandbox.md.`;
  return [
    own,
    sandbox.ok(`A command ran in the ${kind} sandbox.`),
    ...shortcomings.map((what) => lack(what, fixFor(what))),
  ];
}

function groupBy<Item>(items: Item[], keyOf: (item: Item) => string): [string, [Item, ...Item[]]][] {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items) if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  return [...groups];
}
