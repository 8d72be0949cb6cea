import type { Event, EventData } from "@tutti/contract";

/** `resting`: it has done what it was last asked, and may be asked again. */
export type Standing = "pending" | "working" | "resting" | "accepted" | "stuck" | "cancelled";

/** A package, or an agent that has none, such as the lead or a reviewer. */
export type Member = {
  /** `package:ID` or `agent:ID`. */
  key: string;
  name: string;
  role: string;
  /** The key of the package that it is a child, a batch or the reviewer of. */
  parent?: string;
  /** Keys. */
  dependsOn: string[];
  /** Everyone who has had it, oldest first. */
  agents: string[];
  model?: string;
  standing: Standing;
  /** When it was at work, in milliseconds since 1970. The last has no `to` while it still is. */
  spans: { from: number; to?: number }[];
  calls: number;
  tokens: number;
  usd?: number;
  /** What it did last, in words. They are a model's or a file's, and must be shown as text. */
  doing: string;
  batches?: number;
};

export type TeamRow = { member: Member; depth: number };

/** Who is doing what in a run, as far as its events have told. Give it each event once, in order. */
export class Team {
  readonly members = new Map<string, Member>();
  readonly total: Pick<Member, "calls" | "tokens" | "usd"> = { calls: 0, tokens: 0 };

  add({ type, data, at }: Event): void {
    const now = Date.parse(at);
    switch (type) {
      case "plan.accepted":
        return this.#plan(data);
      case "package.started": {
        const { package: id, role, model, parent, agent } = data;
        const member = Object.assign(this.#package(id), { role, model, doing: "" });
        member.parent ??= parent && packageKey(parent);
        member.agents.push(agent);
        return begin(member, now);
      }
      case "package.split":
        return void Object.assign(this.#package(data.package), { batches: data.batches });
      case "package.challenged":
        return void Object.assign(this.#package(data.package), { doing: "challenged" });
      case "package.followed_up":
        return begin(Object.assign(this.#package(data.package), { doing: "followed up" }), now);
      case "package.accepted":
        return end(this.#package(data.package), now, "accepted", "");
      case "package.stuck":
        return end(this.#package(data.package), now, "stuck", data.detail);
      case "package.cancelled":
        return end(this.#package(data.package), now, "cancelled", data.reason);
      case "agent.started":
        return begin(Object.assign(this.#agent(data.agent), { role: data.role, doing: "" }), now);
      case "agent.finished":
        return end(this.#agent(data.agent), now, "resting");
      case "review.started": {
        const { agent, lens, model, package: unit } = data;
        return begin(
          Object.assign(this.#agent(agent), { role: "verifier", name: lens, model, parent: unit && packageKey(unit) }),
          now,
        );
      }
      case "verdict.returned":
        return end(this.#agent(data.agent), now, data.verdict === "fail" ? "stuck" : "accepted", data.verdict);
      case "answer.drafted":
        return void Object.assign(this.#agent("lead"), { doing: "answered" });
      case "check.finished":
        return void Object.assign(this.#agent(data.tree === "untouched" ? "baseline" : "checks"), {
          doing: `${data.passed ? "passed" : "failed"}: ${data.command}`,
        });
      case "model.finished":
        return this.#spend(data);
      case "model.retrying":
        return void Object.assign(this.#author(data), { doing: `retrying: ${data.message}` });
      case "tool.finished":
        return void Object.assign(this.#author(data), { doing: `${data.tool} ${data.target}` });
      case "run.finished":
        for (const member of this.members.values()) if (member.standing === "working") end(member, now, "cancelled");
    }
  }

  /** Those with no parent are under `undefined`. */
  byParent(): Map<string | undefined, Member[]> {
    const children = new Map<string | undefined, Member[]>();
    for (const member of this.members.values()) {
      const siblings = children.get(member.parent) ?? [];
      children.set(member.parent, siblings);
      siblings.push(member);
    }
    return children;
  }

  /** Each member after its parent. */
  outline(): TeamRow[] {
    const children = this.byParent();
    const under = (key: string | undefined, depth: number): TeamRow[] =>
      (children.get(key) ?? []).flatMap((member) => [{ member, depth }, ...under(member.key, depth + 1)]);
    return under(undefined, 0);
  }

  #plan({ packages, parent }: EventData["plan.accepted"]): void {
    for (const { id, role, dependsOn } of packages)
      Object.assign(this.#package(id), {
        role,
        dependsOn: dependsOn.map(packageKey),
        parent: parent && packageKey(parent),
      });
  }

  #spend(data: EventData["model.finished"]): void {
    const member = Object.assign(this.#author(data), { model: data.model });
    for (const account of [member, this.total]) {
      account.calls++;
      account.tokens += data.inputTokens + data.outputTokens;
      if (data.usd !== undefined) account.usd = (account.usd ?? 0) + data.usd;
    }
  }

  #author({ agent, package: id }: { agent: string; package?: string }): Member {
    return id === undefined ? this.#agent(agent) : this.#package(id);
  }

  #package(id: string): Member {
    return this.#member(packageKey(id), id, []);
  }

  #agent(id: string): Member {
    return this.#member(agentKey(id), id, [id]);
  }

  #member(key: string, name: string, agents: string[]): Member {
    let member = this.members.get(key);
    if (!member) {
      member = {
        key,
        name,
        role: name,
        agents,
        dependsOn: [],
        standing: "pending",
        spans: [],
        calls: 0,
        tokens: 0,
        doing: "",
      };
      this.members.set(key, member);
    }
    return member;
  }
}

export const packageKey = (id: string): string => `package:${id}`;

export const agentKey = (id: string): string => `agent:${id}`;

export const busyMs = ({ spans }: Member, now: number): number =>
  spans.reduce((sum, { from, to = now }) => sum + Math.max(0, to - from), 0);

function begin(member: Member, now: number): void {
  if (member.standing !== "working") member.spans.push({ from: now });
  member.standing = "working";
}

function end(member: Member, now: number, standing: Standing, doing = member.doing): void {
  const span = member.spans.at(-1);
  if (span) span.to ??= now;
  Object.assign(member, { standing, doing });
}
