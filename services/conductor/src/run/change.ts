import type { EventData, EventType, NewEvent } from "@tutti/contract";
import type { Assignment, DocumentKey, Errand, Job } from "@tutti/shared/protocol";
import type { Agent } from "./agents.ts";
import { commandsOf } from "./files/checks.ts";
import { closesAt } from "./limits/clock.ts";
import { releaseCalls } from "./people/gated-calls.ts";
import type { RunState } from "./state.ts";
import type { PackageState } from "./work/package.ts";

export type Effects = {
  documents: Record<DocumentKey, unknown>;
  /** Agents that must stop at once. */
  stop: string[];
  assign: Job[];
};

/** What a step gives. It is stored whole, and only then are its effects sent. */
export type Transition = { state: RunState; events: NewEvent[]; effects: Effects };

/** One step in the making. It works on a copy, so the state that it began from stays as it was. */
export class Change implements Transition {
  readonly state: RunState;
  readonly at: number;
  readonly events: NewEvent[] = [];
  readonly effects: Effects = { documents: {}, stop: [], assign: [] };
  private readonly positions: Map<string, number>;

  constructor(state: RunState, at: number) {
    this.state = { ...state, packages: [...state.packages] };
    this.at = at;
    this.positions = new Map(state.packages.map(({ id }, position) => [id, position]));
  }

  emit<Type extends EventType>(type: Type, data: EventData[Type]): void {
    this.events.push({ type, data } as NewEvent);
  }

  store(key: DocumentKey, document: unknown): DocumentKey {
    this.effects.documents[key] = document;
    return key;
  }

  find(id: string): PackageState | undefined {
    return this.state.packages[this.positions.get(id) ?? -1];
  }

  put(pkg: PackageState): PackageState {
    const position = this.positions.get(pkg.id) ?? this.state.packages.length;
    this.positions.set(pkg.id, position);
    this.state.packages[position] = pkg;
    return pkg;
  }

  /** Sends the agent its notes, and returns it as busy. */
  assign(
    agent: Agent,
    post: Pick<Assignment, "role" | "named" | "lens" | "byPeer" | "model" | "package" | "base">,
  ): Agent {
    const number = agent.assignments + 1;
    const { id: runId, tenant, confidential } = this.state;
    const run = { runId, tenant, confidential, planned: this.state.plans > 0, closesAt: closesAt(this.state) };
    const notes = [...releaseCalls(this.state, agent.id), ...agent.notes];
    // Packages and reviews have events of their own.
    if (!post.package && post.role !== "verifier") this.emit("agent.started", { agent: agent.id, role: post.role });
    this.effects.assign.push({ ...run, agent: agent.id, number, ...post, checks: commandsOf(this.state), notes });
    return { id: agent.id, assignments: number, activity: "busy", notes: [] };
  }

  /** The same, for work that takes no model. */
  send(agent: Agent, errand: Pick<Errand, "task" | "sweep" | "commands" | "base" | "withOriginals">): Agent {
    const number = agent.assignments + 1;
    if (!errand.sweep) this.emit("agent.started", { agent: agent.id, role: "checks" });
    this.effects.assign.push({
      runId: this.state.id,
      tenant: this.state.tenant,
      agent: agent.id,
      number,
      role: "checks",
      ...errand,
    });
    return { ...agent, assignments: number, activity: "busy" };
  }

  /** Ends whatever the agent is doing or was about to do, and returns it as idle. */
  halt(agent: Agent): Agent {
    if (agent.activity === "busy") this.effects.stop.push(agent.id);
    return { ...agent, activity: "idle", notes: [] };
  }
}
