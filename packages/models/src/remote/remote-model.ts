import type { LanguageModelV3CallOptions } from "@ai-sdk/provider";
import { sendable, sendableTool } from "../conversation.ts";
import { type Model, ModelError, type ModelRequest } from "../model.ts";
import type { Endpoint } from "../providers.ts";
import { type Draft, finishReply } from "../reply.ts";
import { Attempt, type AttemptSettings } from "./attempt.ts";
import { presentable, sdkFailure } from "./failures.ts";
import { TruncationWatch } from "./truncation.ts";

export type Target = Endpoint & { name: string; id: string; stream: boolean };
export type Generate = (
  request: LanguageModelV3CallOptions,
  attempt: Attempt,
  caller: ModelRequest["caller"],
) => Promise<Draft>;
/** What each wire format implements. */
export type Connect = (target: Target) => Generate;

export function remoteCall(connect: Connect, target: Target, settings: AttemptSettings): Model["call"] {
  const generate = connect(target);
  const truncation = target.mayCutPrompts ? new TruncationWatch(target.name) : undefined;
  return async (request, { signal, onText }) => {
    signal.throwIfAborted();
    const maxOutputTokens = Math.min(request.maxOutputTokens, settings.maxOutputTokens);
    const prompt = sendable(request.messages);
    const tools = request.tools.map(sendableTool);
    const attempt = new Attempt({ ...settings, maxOutputTokens }, onText);
    const abort = (): void => attempt.stop(signal.reason);
    signal.addEventListener("abort", abort);
    try {
      const draft = await generate({ prompt, tools, maxOutputTokens }, attempt, request.caller);
      signal.throwIfAborted();
      const truncated = truncation?.check(request, draft.usage);
      if (truncated) {
        // It outranks a timer that ran out after the reply was whole.
        attempt.failure = truncated;
        throw truncated;
      }
      return finishReply(draft, request.messages);
    } catch (thrown) {
      signal.throwIfAborted();
      const error = attempt.failure instanceof ModelError ? attempt.failure : thrown;
      throw presentable(error instanceof ModelError ? error : sdkFailure(error, attempt.hasSent), settings);
    } finally {
      signal.removeEventListener("abort", abort);
      attempt.end();
    }
  };
}
