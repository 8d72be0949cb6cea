// Tutti's own model client, so that both sides pay the same for a call.
const LIMITS = { maxOutputTokens: 16_000, timeoutSeconds: 600, idleSeconds: 120 };

/** Gives a function from messages and tools to the assistant's message. `client` is the bundle of `@tutti/models`. */
export async function connectModel({ client, modelUrl, stream }) {
  const { Models } = await import(client);
  const models = new Models({ url: modelUrl, stream, ...LIMITS, prices: {}, env: {} });
  const model = await models.open("openai-compatible/bench");
  let calls = 0;
  return async (messages, tools) => {
    const caller = { runId: `${++calls}`, agent: "peer", turn: 1 };
    const { content } = await model.call({ caller, messages, tools, ...LIMITS }, new AbortController());
    return { role: "assistant", content };
  };
}
