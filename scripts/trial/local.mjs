import { exitOnStopSignals } from "../setup/commands.mjs";
import { ensurePrograms } from "../setup/programs.mjs";
import { ensureModel } from "./model.mjs";
import { LLAMA_SERVER, startModelServer } from "./server.mjs";

/** Installs and starts the local model. `address` has the variables that reach it, and `limits` those that suit it. */
export async function startLocalModel(logFolder) {
  await ensurePrograms([LLAMA_SERVER]);
  const model = await ensureModel();
  exitOnStopSignals();
  const server = await startModelServer(model, logFolder);
  const name = `openai-compatible/${model.name}`;
  return {
    ...server,
    address: { TUTTI_MODEL: name, TUTTI_MODEL_URL: server.url },
    limits: {
      TUTTI_MODEL_LIMITS: JSON.stringify({ [name]: { contextWindow: model.window } }),
      TUTTI_MODEL_OUTPUT_TOKENS: "400",
    },
  };
}
