import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Equipment, FleetProcess } from "@tutti/contract";
import { modelsNamed } from "../settings/index.ts";
import { tryEquipment } from "./equipment.ts";
import { describeMachine, type Machine } from "./machine.ts";
import type { Ground } from "./observer.ts";

// Processes are asked, and store and send nothing otherwise: a census costs an idle fleet nothing, and is never stale.

type Census = Pick<Ground, "redis" | "keys" | "channels" | "settings">;
type Question = { id: string; models: string[] };
type Report = FleetProcess & { machine: Machine };

/** In a cluster PUBLISH counts only one node's listeners, so the others are given this long in any case. */
const SHORTEST_MS = 250;
/** For a frozen process, which still listens. */
const SILENCE_MS = 2000;
/** For a process that has answered, and is still trying its equipment. */
const LONGEST_MS = 8000;
const EQUIPMENT_KEPT_MS = 60_000;
const POLL_MS = 25;
const COMMAND_ROLES = ["explorer", "builder", "verifier", "checks"];

const channelOf = ({ keys, settings }: Census): string => `${keys.prefix}:census:${settings.stack}`;

/** Every process of the stack that answers, oldest first. */
export async function takeCensus(ground: Census): Promise<FleetProcess[]> {
  const id = randomUUID();
  const reports = new Map<string, Report>();
  const stopListening = await ground.channels.listen(`${channelOf(ground)}:${id}`, {
    message(payload) {
      const report: Report = JSON.parse(payload);
      reports.set(report.id, report);
    },
    missed() {},
  });
  try {
    const question: Question = { id, models: modelsNamed(ground.settings) };
    const listeners = await ground.redis.publish(channelOf(ground), JSON.stringify(question));
    const isEquipped = (): boolean => [...reports.values()].every(({ machine }) => machine.equipment);
    await sleep(SHORTEST_MS);
    for (let waited = 0; waited < LONGEST_MS; waited += POLL_MS) {
      if ((reports.size >= listeners || waited >= SILENCE_MS) && isEquipped()) break;
      await sleep(POLL_MS);
    }
  } finally {
    stopListening();
  }
  return [...reports.values()].sort((a, b) => a.startedAt.localeCompare(b.startedAt));
}

/** Answers at once. If its equipment must first be tried, it answers again after that. */
export function answerCensus(ground: Census, self: FleetProcess): Promise<unknown> {
  const runsCommands = self.roles.some((role) => COMMAND_ROLES.includes(role));
  let known: { equipment: Equipment; at: number } | undefined;
  let trying: Promise<void> | undefined;
  const tryAgain = async (): Promise<void> => {
    known = { equipment: await tryEquipment(ground.settings, { runsCommands }), at: Date.now() };
    trying = undefined;
  };

  async function answer(payload: string): Promise<void> {
    const { id, models }: Question = JSON.parse(payload);
    const machine = describeMachine(ground.settings, models);
    const send = (): Promise<number> => {
      const report: Report = { ...self, machine: { ...machine, equipment: known?.equipment } };
      return ground.redis.publish(`${channelOf(ground)}:${id}`, JSON.stringify(report));
    };
    if (!known || Date.now() - known.at > EQUIPMENT_KEPT_MS) {
      known = undefined;
      trying ??= tryAgain();
      await Promise.all([send(), trying]);
    }
    await send();
  }
  return ground.channels.listen(channelOf(ground), {
    message: (payload) => void answer(payload).catch(() => {}),
    missed() {},
  });
}
