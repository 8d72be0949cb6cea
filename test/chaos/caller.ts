import { on, once } from "node:events";
import { request as httpRequest } from "node:http";
import { createInterface } from "node:readline";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "ws";
import { ADMIN_TOKEN } from "./fleet.ts";
import { REPLY, requestOf, SCENES } from "./scenes.ts";

/** Less than most freezes, so that a request and its repeat are often under way together. */
const FIRST_PATIENCE_MS = 2000;
const PAUSE_MS = 100;

/** A program that uses the API as the documents say to: it repeats what got no answer, on any conductor. */
export class Caller {
  #conductors;
  #signal;
  #tokens = { default: ADMIN_TOKEN };
  #turn = 0;
  /** Each answer with a 5xx that the documents do not promise. */
  failures = [];

  /** Everything gives up once `signal` is aborted. */
  constructor(conductors, signal) {
    this.#conductors = conductors;
    this.#signal = signal;
  }

  /** The same caller, with another signal to give up at. */
  until(signal) {
    const other = new Caller(this.#conductors, signal);
    other.#tokens = this.#tokens;
    other.failures = this.failures;
    return other;
  }

  async addTenant(tenant) {
    this.#tokens[tenant] = (await this.send("default", "POST", "/v1/keys", { tenant })).body.token;
  }

  async send(tenant, method, path, body, more = {}) {
    const headers = { ...this.#login(tenant), ...(body && { "content-type": "application/json" }), ...more };
    for (let patienceMs = FIRST_PATIENCE_MS; ; patienceMs += 500) {
      const request = httpRequest(`${await this.#nextUrl()}${path}`, { method, headers, timeout: patienceMs });
      request.on("timeout", () => request.destroy()).on("error", () => {});
      try {
        const [response] = await once(request.end(JSON.stringify(body)), "response");
        const [status, text] = [response.statusCode, await readText(response)];
        const isJson = response.headers["content-type"]?.includes("json");
        if (status < 500 && status !== 429) return { status, body: isJson ? JSON.parse(text) : text };
        if (status !== 503 && status !== 429) this.failures.push(`${method} ${path} gave ${status}: ${text}`);
      } catch {
        // The conductor is dead, frozen or cut off.
      }
      await sleep(PAUSE_MS);
    }
  }

  /** Starts a run and follows it to its end, noting in `run` all that it is told. */
  async play(run) {
    Object.assign(run, { ids: [], heard: [], connections: 0 });
    const deeds = [];
    const act = (verb, body) =>
      deeds.push(this.send(run.tenant, "POST", `/v1/runs/${run.ids[0]}/${verb}`, body).catch(() => {}));
    await this.submit(run);
    for await (const event of this.#follow(run)) {
      run.heard.push(event);
      const waits = event.type === "run.waiting";
      if (run.scene === "cancel" && deeds.length === 0 && (waits || event.seq === run.cancelsAt)) act("cancel");
      if (run.scene === "question" && waits) act("messages", { text: REPLY });
    }
    await Promise.all(deeds);
  }

  async submit(run, query = "") {
    const key = { "idempotency-key": `run-${run.number}` };
    const { status, body } = await this.send(run.tenant, "POST", `/v1/runs${query}`, requestOf(run), key);
    if (status >= 300) throw new Error(`It was refused with ${status}: ${body.detail}`);
    run.ids.push(body.id);
    return body;
  }

  /** Notes in `run` what is stored of it. */
  async readBack(run) {
    const get = async (path) => (await this.send(run.tenant, "GET", `/v1/runs/${run.ids[0]}${path}`)).body;
    run.stored = await get("");
    run.events = [];
    for (let page = await get("/events"); page.events?.length > 0; page = await get(`/events?after=${page.next}`))
      run.events.push(...page.events);
    if (SCENES[run.scene].patched) run.patch = await get("/patch");
  }

  async listed(tenant) {
    const ids = [];
    for (let cursor = ""; cursor !== null; ) {
      const { body } = await this.send(tenant, "GET", `/v1/runs?limit=100${cursor && `&cursor=${cursor}`}`);
      ids.push(...body.runs.map(({ id }) => id));
      cursor = body.next;
    }
    return ids;
  }

  /** A stream that stays open is trusted, however long it is silent: one that has got stuck must be found out. */
  async *#follow(run) {
    for (let after = 0; ; await sleep(PAUSE_MS)) {
      const url = `${await this.#nextUrl()}/v1/runs/${run.ids[0]}/events?after=${after}`;
      run.connections++;
      try {
        for await (const json of STREAMS[run.stream](url, this.#login(run.tenant), this.#signal)) {
          const event = JSON.parse(json);
          after = event.seq;
          yield event;
          if (event.type === "run.finished") return;
          if (after === run.hangsUpAt) break;
        }
      } catch (error) {
        if (error instanceof SyntaxError) throw error;
      }
    }
  }

  #login(tenant) {
    return { authorization: `Bearer ${this.#tokens[tenant]}` };
  }

  async #nextUrl() {
    for (; ; await sleep(PAUSE_MS)) {
      this.#signal.throwIfAborted();
      const urls = this.#conductors.flatMap(({ url }) => url ?? []);
      if (urls.length > 0) return urls[this.#turn++ % urls.length];
    }
  }
}

const STREAMS = {
  async *websocket(url, headers, signal) {
    const socket = new WebSocket(url, { headers }).on("error", () => {});
    try {
      for await (const [data] of on(socket, "message", { signal, close: ["close"] })) yield data.toString();
    } finally {
      socket.terminate();
    }
  },
  async *"server-sent"(url, login, signal) {
    const request = httpRequest(url, { headers: { ...login, accept: "text/event-stream" }, signal });
    try {
      const [response] = await once(request.on("error", () => {}).end(), "response");
      const lines = createInterface(response).on("error", () => {});
      for await (const line of lines) if (line.startsWith("data: ")) yield line.slice(6);
    } finally {
      request.destroy();
    }
  },
};
