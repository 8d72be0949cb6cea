import { here } from "./processes.mjs";

/** `replyMs` is how long each call takes. With `keepsRequests`, `requests()` gives those answered since it last did. */
export async function startModel(processes, options = {}) {
  const command = [process.execPath, here("model.mjs"), JSON.stringify(options)];
  const { found: port } = await processes.launch("model", command, { ready: /ready (\d+)/ });
  const origin = `http://127.0.0.1:${port}`;
  const control = (name) => async () => (await fetch(`${origin}/${name}`, { method: "POST" })).json();
  return {
    url: `${origin}/v1`,
    settings: { TUTTI_MODEL: "openai-compatible/bench", TUTTI_MODEL_URL: `${origin}/v1` },
    counters: control("counters"),
    requests: control("requests"),
    /** No call is answered from `hold()` until `release()`. */
    hold: control("hold"),
    release: control("release"),
  };
}
