import { agentKey, packageKey, Team } from "@tutti/client";
import type { Delta, Event, UnbackedClaim } from "@tutti/contract";

/** A claim that a challenge sent back. `by` is a member's key. */
export type Caught = UnbackedClaim & { by?: string };

/** All that a run's events have told so far. It changes in place, since a copy for each event would cost too much. */
export class Story {
  readonly events: Event[] = [];
  readonly team = new Team();
  /** Each once, though it may have been made again. */
  readonly caught = new Map<string, Caught>();
  /** By agent: the text of the reply that is being written. */
  readonly liveText = new Map<string, string>();
  readonly #turnsDone = new Map<string, number>();
  /** What people have written to the run. */
  readonly messages: string[] = [];
  goal = "";
  #waitedMs = 0;
  #waitingSince: number | undefined;

  get hasEnded(): boolean {
    return this.events.at(-1)?.type === "run.finished";
  }

  /** Time spent waiting for a person, which the cap on seconds does not count. */
  waitedMs(now: number): number {
    return this.#waitedMs + now - (this.#waitingSince ?? now);
  }

  add(event: Event): void {
    this.events.push(event);
    this.team.add(event);
    const { type, data } = event;
    if (type === "model.finished") {
      this.#turnsDone.set(data.agent, data.turn);
      this.liveText.delete(data.agent);
    } else if (type === "plan.accepted" && !data.parent) this.goal = data.goal;
    else if (type === "package.challenged") this.#catch(data.claims, packageKey(data.package));
    else if (type === "answer.challenged") this.#catch(data.claims, agentKey("lead"));
    else if (type === "verdict.challenged") this.#catch(data.claims);
    else if (type === "run.message") this.messages.push(data.text);
    else if (type === "run.waiting") this.#waitingSince ??= Date.parse(event.at);
    else if (type === "run.resumed" || type === "run.finished") {
      this.#waitedMs = this.waitedMs(Date.parse(event.at));
      this.#waitingSince = undefined;
      if (type === "run.finished") this.liveText.clear();
    }
  }

  addDelta({ data: { agent, turn, text, withdrawn } }: Delta): void {
    if (withdrawn) this.liveText.delete(agent);
    else if (turn > (this.#turnsDone.get(agent) ?? 0))
      this.liveText.set(agent, (this.liveText.get(agent) ?? "") + text);
  }

  #catch(claims: UnbackedClaim[], by?: string): void {
    for (const claim of claims) this.caught.set(JSON.stringify([by, claim.claim]), { ...claim, by });
  }
}
