import { createHash } from "node:crypto";
import type { GatedCall } from "@tutti/contract";
import type { Decision } from "@tutti/shared/protocol";
import type { Workbench } from "../host/workbench.ts";
import { type Refusal, refusal, type Tool } from "../tools/tool.ts";
import type { Call } from "./journal.ts";

/** Holds the calls of one turn that need a person, and knows what the person made of them. */
export class Approvals {
  private readonly assignment: Workbench["assignment"];
  private readonly turn: number;
  private readonly tools: Tool[];
  /** Undefined until the agent has waited. */
  private readonly decisions: Decision[] | undefined;

  constructor({ assignment }: Workbench, turn: number, tools: Tool[], decisions: Decision[] | undefined) {
    this.assignment = assignment;
    this.turn = turn;
    this.tools = tools;
    this.decisions = decisions;
  }

  /** The call as a person is to see it, if it has yet to be put to one. */
  toAsk(call: Call, position: number): GatedCall | undefined {
    const input = this.decisions ? undefined : this.inputOf(call);
    return input && { approval: this.idOf(position), agent: this.assignment.agent, tool: call.name, input };
  }

  refusalOf(call: Call, position: number): Refusal | undefined {
    const decision = this.decisions?.find(({ approval }) => approval === this.idOf(position));
    if (decision?.approved) return undefined;
    if (!decision) return this.inputOf(call) && refusal("not approved", "This call was not run: nobody approved it.");
    const reason = decision.reason ? ` Their reason: ${JSON.stringify(decision.reason)}` : "";
    return refusal("rejected", `This call was not run: a person rejected it.${reason}`);
  }

  private inputOf({ name, input }: Call): object | undefined {
    return this.tools.find(({ spec }) => spec.name === name)?.inputToApprove?.(input);
  }

  /** From the call's place and never from the provider's id, so that every process gives it the same one. */
  private idOf(position: number): string {
    const place = JSON.stringify([this.assignment.runId, this.assignment.agent, this.turn, position]);
    return `call_${createHash("sha256").update(place).digest("hex").slice(0, 16)}`;
  }
}
