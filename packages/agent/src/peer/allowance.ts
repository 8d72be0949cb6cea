import type { Settings } from "@tutti/shared";
import { HandBack, type Workbench } from "../host/workbench.ts";
import { workingLimit } from "../loop/model-caller.ts";
import { PEER } from "./brief.ts";
import type { PeerUsage } from "./output.ts";

const ASK_AGAIN_MS = 500;

/** Sets the peer's allowance aside from the run's caps. Gives the reason if it does not fit. */
export async function reserveAllowance(
  bench: Workbench,
  { tokens, usd }: Settings["peerReserve"],
): Promise<string | undefined> {
  const reservation = await bench.session.reserve({
    model: PEER,
    input: tokens,
    output: 0,
    floor: 0,
    price: { input: usd / tokens, output: 0 },
    limit: workingLimit(bench),
  });
  if (reservation.status === "granted") return undefined;
  if (reservation.status === "wait") throw new HandBack(ASK_AGAIN_MS);
  const { cap } = reservation;
  return `caps.${cap} is ${bench.charter.caps[cap]}, and TUTTI_PEER_RESERVE (${tokens} tokens, $${usd}) does not fit in what is left`;
}

/** What the peer did not say that it spent is forfeited. One that was cut off may have spent more than it said. */
export function settleAllowance({ session }: Workbench, usage: PeerUsage | undefined, wasCutOff: boolean): void {
  session.settle({ ...usage, uncertain: !usage || wasCutOff, unpriced: usage?.usd === undefined });
}
